package io.penstock.autoconfigure.internal.settings;

import static java.util.Objects.requireNonNull;

import java.security.KeyStore;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;

/**
 * Lets Kafka's TLS layer use one of Boot's SSL bundles. The bundle is looked up for each connection, so that a reloaded
 * certificate is used from the next one on. Kafka creates this class by its name.
 */
public final class BundleSslEngineFactory implements SslEngineFactory {

    /** The client key that carries a {@link Source}. */
    static final String BUNDLE = "ssl.bundle";

    private @Nullable Source source;
    private volatile @Nullable Loaded loaded;

    /** Gives the present version of a bundle. */
    record Source(String name, Supplier<SslBundle> bundle) {

        @Override
        public String toString() {
            return name;
        }
    }

    private record Loaded(SslBundle bundle, SSLContext context) {}

    @Override
    public void configure(Map<String, ?> configs) {
        source = (Source) configs.get(BUNDLE);
        load();
    }

    @Override
    public SSLEngine createClientSslEngine(String host, int port, @Nullable String endpointIdentification) {
        Loaded current = load();
        SSLEngine engine = current.context().createSSLEngine(host, port);
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm(endpointIdentification);
        String[] ciphers = current.bundle().getOptions().getCiphers();
        if (ciphers != null) {
            parameters.setCipherSuites(ciphers);
        }
        String[] protocols = current.bundle().getOptions().getEnabledProtocols();
        if (protocols != null) {
            parameters.setProtocols(protocols);
        }
        engine.setSSLParameters(parameters);
        return engine;
    }

    private Loaded load() {
        SslBundle bundle = requireNonNull(source, BUNDLE).bundle().get();
        Loaded current = loaded;
        if (current == null || current.bundle() != bundle) {
            current = new Loaded(bundle, bundle.createSslContext());
            loaded = current;
        }
        return current;
    }

    @Override
    public SSLEngine createServerSslEngine(String host, int port) {
        throw new UnsupportedOperationException("A consumer accepts no connections");
    }

    @Override
    public boolean shouldBeRebuilt(Map<String, Object> nextConfigs) {
        return false;
    }

    @Override
    public Set<String> reconfigurableConfigs() {
        return Set.of();
    }

    @Override
    public @Nullable KeyStore keystore() {
        return load().bundle().getStores().getKeyStore();
    }

    @Override
    public @Nullable KeyStore truststore() {
        return load().bundle().getStores().getTrustStore();
    }

    @Override
    public void close() {}
}
