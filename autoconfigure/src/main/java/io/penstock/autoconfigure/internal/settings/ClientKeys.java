package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.OneLine;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.io.Resource;

/**
 * Lays Kafka's client keys over one another in the order of fallbacks, and remembers where each came from. Only the thread
 * that resolves a listener's settings changes it.
 */
public final class ClientKeys {

    public static final String SERVERS = "bootstrap.servers";
    public static final String GROUP = "group.id";
    public static final String PROTOCOL = "security.protocol";
    public static final String JAAS = "sasl.jaas.config";
    public static final String BUNDLE = BundleSslEngineFactory.BUNDLE;

    /** With this key, other values may be references, which only Kafka's client resolves. */
    static final String PROVIDERS = "config.providers";

    private static final ClientLayer DEFAULTS =
            new ClientLayer("the default", ClientLayer.Kind.FALLBACK, Map.of(SERVERS, "localhost:9092"));

    private final Map<String, Object> values = new TreeMap<>();
    private final Map<String, ClientLayer> sources = new HashMap<>();
    private List<String> withheld = List.of();
    private boolean bundleNeedsTls;

    ClientKeys() {
        add(DEFAULTS);
    }

    static boolean isStore(String key) {
        return key.matches("ssl\\.(key|trust)store\\..*");
    }

    void add(ClientLayer layer) {
        Map<String, Object> keys = layer.keys();
        if (keys.keySet().stream().anyMatch(ClientKeys::isStore)) {
            values.remove(BUNDLE);
        }
        if (keys.containsKey(BUNDLE)) {
            bundleNeedsTls = layer.kind() != ClientLayer.Kind.FALLBACK;
        } else if (keys.containsKey(PROTOCOL)) {
            bundleNeedsTls = false;
        }
        values.putAll(keys);
        keys.keySet().forEach(key -> sources.put(key, layer));
        Stream.of(BUNDLE, "key.deserializer", "value.deserializer").forEach(key -> values.remove(key, ""));
    }

    /** These keys with a further layer. This object stays as it is. */
    ClientKeys with(ClientLayer layer) {
        ClientKeys both = new ClientKeys();
        both.values.putAll(values);
        both.sources.putAll(sources);
        both.bundleNeedsTls = bundleNeedsTls;
        both.add(layer);
        return both;
    }

    /** Forgets how to log in to the cluster that the layers so far describe. */
    void withholdCredentials() {
        withheld = values.keySet().stream().filter(ClientSecrets::isCredential).toList();
        withheld.forEach(values::remove);
    }

    List<String> withheld() {
        return withheld;
    }

    public Optional<String> text(String key) {
        return Optional.ofNullable(values.get(key))
                .map(value -> value instanceof Class<?> type ? type.getName() : value.toString())
                .filter(text -> !text.isBlank());
    }

    /** The layer that gave the key its value. */
    public ClientLayer source(String key) {
        return values.containsKey(key) ? sources.getOrDefault(key, DEFAULTS) : DEFAULTS;
    }

    boolean isGiven(String key) {
        return !source(key).equals(DEFAULTS);
    }

    public List<String> names() {
        return List.copyOf(values.keySet());
    }

    String protocol() {
        return text(PROTOCOL)
                .orElse(values.containsKey(BUNDLE) && bundleNeedsTls ? "SSL" : "PLAINTEXT")
                .strip()
                .toUpperCase(Locale.ROOT);
    }

    boolean encrypts() {
        return protocol().endsWith("SSL");
    }

    boolean logsIn() {
        return protocol().startsWith("SASL");
    }

    List<String> servers() {
        List<String> servers = RelaxedNames.listed(text(SERVERS).orElse(""));
        if (servers.isEmpty() || !servers.stream().allMatch(ClientKeys::isAddress)) {
            throw new ListenerConfigurationException(
                    "The bootstrap servers from " + source(SERVERS) + " cannot be '"
                            + OneLine.of(ClientSecrets.withoutLogin(String.join(",", servers))) + "'.",
                    "Give host:port for each broker, separated by commas.");
        }
        return servers;
    }

    private static boolean isAddress(String server) {
        try {
            Integer port = Utils.getPort(server);
            return port != null && port > 0 && port <= 0xFFFF && !"".equals(Utils.getHost(server));
        } catch (NumberFormatException e) {
            return false;
        }
    }

    /** The keys as Kafka's classes and deserializers take them. */
    Map<String, Object> build(@Nullable SslBundles bundles) {
        Map<String, Object> keys = new TreeMap<>(values);
        keys.put(SERVERS, String.join(",", servers()));
        Object bundle = keys.remove(BUNDLE);
        // Stores that will not be opened need not exist: a test seldom has those of production.
        keys.values().removeIf(value -> value instanceof Resource && !encrypts());
        keys.replaceAll((key, value) -> value instanceof Resource store ? path(key, store) : value);
        if (bundle != null) {
            if (encrypts()) {
                keys.put(PROTOCOL, protocol());
                keys.put(BUNDLE, bundleSource(bundle, bundles));
                keys.put("ssl.engine.factory.class", BundleSslEngineFactory.class);
            } else if (bundleNeedsTls) {
                throw new ListenerConfigurationException(
                        "%s names an SSL bundle, but security.protocol from %s is %s, which does not encrypt."
                                .formatted(source(BUNDLE), source(PROTOCOL), protocol()),
                        "Set properties.security.protocol to SSL or SASL_SSL, or remove the bundle.");
            }
        }
        return keys;
    }

    private String path(String key, Resource store) {
        try {
            return store.getFile().getAbsolutePath();
        } catch (IOException e) {
            throw new ListenerConfigurationException(
                    key + " from " + source(key) + " is not a file: " + store.getDescription() + ".",
                    "Give a file: location, or use an SSL bundle, which can also read from a jar.",
                    e);
        }
    }

    private BundleSslEngineFactory.Source bundleSource(Object bundle, @Nullable SslBundles bundles) {
        if (bundle instanceof SslBundle given) {
            return new BundleSslEngineFactory.Source(source(BUNDLE).source(), () -> given);
        }
        String name = bundle.toString();
        List<String> known = bundles == null ? List.of() : bundles.getBundleNames();
        if (bundles == null || !known.contains(name)) {
            throw new ListenerConfigurationException(
                    source(BUNDLE) + " names the SSL bundle '" + name + "', which does not exist.",
                    "Define it under spring.ssl.bundle" + (known.isEmpty() ? "." : ", or use one of " + known + "."));
        }
        return new BundleSslEngineFactory.Source(name, () -> bundles.getBundle(name));
    }
}
