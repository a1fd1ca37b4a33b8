package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.produce.ProducerConflicts;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.OneLine;
import java.util.Map;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Refuses client keys with which a listener could never connect. Kafka's own messages may quote a secret, so its exceptions
 * are not kept as causes, and their text is used only with the values masked.
 */
public final class ClientCheck {

    private static final String MECHANISM = "sasl.mechanism";
    private static final String KERBEROS = "GSSAPI";
    private static final ConfigDef KAFKA = ConsumerConfig.configDef();

    /** Kafka's login modules, by their simple names, and what {@code sasl.mechanism} must be for each. */
    private static final Map<String, String> MECHANISMS = Map.of(
            "PlainLoginModule", "PLAIN",
            "ScramLoginModule", "SCRAM-SHA-256 or SCRAM-SHA-512",
            "OAuthBearerLoginModule", "OAUTHBEARER");

    private ClientCheck() {}

    /** Checks each value by itself, which needs no file and no secret that only production has. */
    static void checkValues(Map<String, Object> values, ClientKeys keys) {
        if (keys.isGiven(ClientKeys.PROVIDERS)) {
            return;
        }
        values.forEach((key, value) -> {
            ConfigDef.ConfigKey known = KAFKA.configKeys().get(key);
            if (known == null || key.endsWith(".deserializer") || UnhonouredKeys.isIgnored(key)) {
                return;
            }
            ClientValue.check(known, value, key + " in the settings from " + keys.source(key));
        });
    }

    /**
     * Refuses keys with which the listener's producer could never be made.
     *
     * @param publishes whether it returns results. Otherwise only what is written for its producer is checked
     */
    public static void checkProducer(ListenerSettings settings, boolean publishes) {
        DispatchSettings.Output output = settings.dispatch().output();
        boolean matters = publishes
                || output.transactional()
                || !output.producerProperties().isEmpty();
        if (matters && !settings.producerKeys().containsKey(ClientKeys.PROVIDERS)) {
            try {
                ProducerConflicts.check(settings.dispatch());
            } catch (IllegalArgumentException | ConfigException e) {
                throw new ListenerConfigurationException(
                        ClientSecrets.removeFrom(Causes.message(e), settings.producerKeys()) + ".",
                        "Set that key under " + settings.ownSettings().prefix()
                                + ".producer, or correct it where it is inherited from.");
            }
        }
    }

    static boolean usesKerberos(ClientKeys keys) {
        return keys.text(MECHANISM).orElse(KERBEROS).strip().equals(KERBEROS);
    }

    /** Starts a listener, and tells of that listener whatever Kafka's client refuses in its keys. */
    public static void starting(ListenerSettings settings, Runnable start) {
        ClientKeys keys = settings.client();
        String listener = "Listener '" + settings.id() + "'";
        try {
            if (keys.logsIn() && !keys.isGiven(ClientKeys.PROVIDERS)) {
                checkLogin(keys, settings.classLoader());
                checkStores(keys, settings.dispatch().properties());
            }
            checkProducersLogin(settings);
            start.run();
        } catch (ListenerConfigurationException e) {
            throw e.in(listener);
        } catch (KafkaException e) {
            throw new ListenerConfigurationException(
                            "Kafka's client refuses its keys: "
                                    + ClientSecrets.removeFrom(
                                            ClientSecrets.removeFrom(
                                                    Causes.describe(e),
                                                    settings.dispatch().properties()),
                                            settings.dispatch().output().producerProperties())
                                    + ".",
                            "Correct them under " + settings.ownSettings().prefix()
                                    + ".properties or .producer, or where it inherits them from.")
                    .in(listener);
        }
    }

    /** The producer is made when it is first needed, which may be long after start-up. */
    private static void checkProducersLogin(ListenerSettings settings) {
        Map<String, Object> written = settings.dispatch().output().producerProperties();
        ClientKeys keys =
                settings.client().with(new ClientLayer("the settings under producer", ClientLayer.Kind.OWN, written));
        if (written.keySet().stream().anyMatch(ClientSecrets::isCredential) && !keys.isGiven(ClientKeys.PROVIDERS)) {
            if (keys.logsIn()) {
                checkLogin(keys, settings.classLoader());
            }
            checkStores(keys, settings.producerKeys());
        }
    }

    private static void checkLogin(ClientKeys keys, @Nullable ClassLoader classes) {
        String login = keys.text(ClientKeys.JAAS).isPresent()
                ? ClientKeys.JAAS + " from " + keys.source(ClientKeys.JAAS)
                : "The JVM's JAAS configuration";
        for (AppConfigurationEntry entry : parseLogin(keys).configurationEntries()) {
            String module = entry.getLoginModuleName();
            if (!ClassUtils.isPresent(module, classes)) {
                throw new ListenerConfigurationException(
                        login + " names the login module " + OneLine.of(module) + ", which is not on the class path.",
                        "Give its full class name, and add the library that has it.");
            }
            String mechanism = MECHANISMS.get(ClassUtils.getShortName(module));
            if (mechanism != null
                    && usesKerberos(keys)
                    && keys.text(ClientKeys.JAAS).isPresent()) {
                throw new ListenerConfigurationException(
                        login + " names " + module + ", but " + MECHANISM + " is " + KERBEROS + ", Kafka's default.",
                        "Set properties." + MECHANISM + " to " + mechanism + ".");
            }
        }
    }

    /** Under SASL a listener opens its stores as part of the login, which it would try again without end. */
    private static void checkStores(ClientKeys keys, Map<String, Object> values) {
        if (keys.encrypts() && !values.containsKey("ssl.engine.factory.class")) {
            try (DefaultSslEngineFactory stores = new DefaultSslEngineFactory()) {
                stores.configure(new ConfigDef().withClientSslSupport().parse(values));
            }
        }
    }

    private static JaasContext parseLogin(ClientKeys keys) {
        String form = "<login module class> required name=\"value\" name=\"value\";";
        String config = keys.text(ClientKeys.JAAS).orElse(null);
        try {
            return JaasContext.loadClientContext(
                    config == null ? Map.of() : Map.of(ClientKeys.JAAS, new Password(config)));
        } catch (RuntimeException e) {
            if (config == null) {
                throw new ListenerConfigurationException(
                        "security.protocol from " + keys.source(ClientKeys.PROTOCOL) + " is " + keys.protocol()
                                + ", but it has no login, and the JVM has no readable KafkaClient entry for JAAS.",
                        "Set properties." + ClientKeys.JAAS + " to: " + form);
            }
            throw new ListenerConfigurationException(
                    ClientKeys.JAAS + " from " + keys.source(ClientKeys.JAAS)
                            + " cannot be parsed, or names a login module that Kafka does not allow.",
                    "It takes the form: " + form);
        }
    }
}
