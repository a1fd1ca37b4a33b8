package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.io.Resource;

/** Lays Kafka's client keys over one another in the order of fallbacks, and remembers where each came from. */
final class ClientKeys {

    static final String SERVERS = "bootstrap.servers";
    static final String GROUP = "group.id";
    static final String PROTOCOL = "security.protocol";

    private static final String BUNDLE = BundleSslEngineFactory.BUNDLE;
    private static final Map<String, ConfigDef.ConfigKey> KAFKA_KEYS =
            ConsumerConfig.configDef().configKeys();

    /** Kafka's security keys, and those that plug-ins such as a schema registry's client log in with. */
    private static final Pattern CREDENTIAL = Pattern.compile(
            "(?i)(^|[._-])(ssl|sasl|security|auth|password|secret|token|credentials?|user(name)?|api.?key)([._-]|$)");

    private final Map<String, Object> values = new TreeMap<>();
    private final Map<String, ClientLayer> sources = new HashMap<>();
    private boolean bundleNeedsTls;

    ClientKeys() {
        add(new ClientLayer("the default", Map.of(SERVERS, "localhost:9092"), false));
    }

    void add(ClientLayer layer) {
        Map<String, Object> keys = layer.keys();
        if (keys.keySet().stream().anyMatch(key -> key.matches("ssl\\.(key|trust)store\\..*"))) {
            values.remove(BUNDLE);
        }
        if (keys.containsKey(BUNDLE)) {
            bundleNeedsTls = layer.bundleMeansTls();
        } else if (keys.containsKey(PROTOCOL)) {
            bundleNeedsTls = false;
        }
        values.putAll(keys);
        keys.keySet().forEach(key -> sources.put(key, layer));
    }

    /** Forgets how to log in to the cluster that the layers so far describe, and names what it forgot. */
    List<String> dropCredentials() {
        List<String> dropped =
                values.keySet().stream().filter(CREDENTIAL.asPredicate()).toList();
        dropped.forEach(values::remove);
        return dropped;
    }

    Optional<String> text(String key) {
        return Optional.ofNullable(values.get(key)).map(Object::toString).filter(text -> !text.isBlank());
    }

    String source(String key) {
        return String.valueOf(sources.get(key));
    }

    List<String> names() {
        return List.copyOf(values.keySet());
    }

    List<String> servers() {
        // Commas are Kafka's separator. A YAML block leaves line breaks or spaces between the entries.
        List<String> servers = Arrays.stream(text(SERVERS).orElse("").split("[,\\s]+", -1))
                .filter(server -> !server.isEmpty())
                .toList();
        if (servers.isEmpty() || !servers.stream().allMatch(ClientKeys::isAddress)) {
            throw new ListenerConfigurationException(
                    "The bootstrap servers from " + source(SERVERS) + " cannot be '"
                            + withoutLogin(String.join(",", servers)) + "'.",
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
        String protocol = text(PROTOCOL).orElse(bundle != null && bundleNeedsTls ? "SSL" : "PLAINTEXT");
        boolean encrypts = protocol.strip().toUpperCase(Locale.ROOT).endsWith("SSL");
        // Stores that will not be opened need not exist: a test seldom has those of production.
        keys.values().removeIf(value -> value instanceof Resource && !encrypts);
        keys.replaceAll((key, value) -> value instanceof Resource store ? path(key, store) : value);
        if (bundle != null) {
            if (encrypts) {
                keys.put(PROTOCOL, protocol);
                keys.put(BUNDLE, bundleSource(bundle, bundles));
                keys.put("ssl.engine.factory.class", BundleSslEngineFactory.class);
            } else if (bundleNeedsTls) {
                throw new ListenerConfigurationException(
                        "%s names an SSL bundle, but security.protocol from %s is %s, which does not encrypt."
                                .formatted(source(BUNDLE), source(PROTOCOL), protocol),
                        "Set properties.security.protocol to SSL or SASL_SSL, or remove the bundle.");
            }
        }
        if (!keys.containsKey("config.providers")) {
            keys.forEach(this::checkValue);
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
            return new BundleSslEngineFactory.Source(source(BUNDLE), () -> given);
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

    private void checkValue(String key, Object value) {
        ConfigDef.ConfigKey known = KAFKA_KEYS.get(key);
        if (known == null || key.endsWith(".deserializer") || UnhonouredKeys.isIgnored(key)) {
            return;
        }
        try {
            Object parsed = ConfigDef.parseType(key, value, known.type);
            if (known.validator != null) {
                known.validator.ensureValid(key, parsed);
            }
        } catch (ConfigException e) {
            throw new ListenerConfigurationException(
                    e.getMessage() + ".", "Correct " + key + " in the settings from " + source(key) + ".", e);
        }
    }

    /** Shows a value only where Kafka itself says that it is no secret. */
    static String masked(String key, Object value) {
        ConfigDef.ConfigKey known = KAFKA_KEYS.get(key);
        if (!key.equals(BUNDLE) && (known == null || known.type == ConfigDef.Type.PASSWORD)) {
            return "******";
        }
        return withoutLogin(value instanceof Class<?> type ? type.getName() : Objects.toString(value));
    }

    /** A password may hold any character, so all before the last {@code @} goes, but for the scheme. */
    private static String withoutLogin(String address) {
        if (address.matches("(?s).*\\?.*@.*")) {
            // There is no telling a password with a question mark from a query with an at sign.
            return "******";
        }
        return address.replaceFirst("(?s)^(\\w+://)?.*@", "$1******@").replaceAll("\\?.*", "?******");
    }
}
