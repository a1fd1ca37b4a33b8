package io.penstock.autoconfigure.internal.springkafka;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The settings under {@code spring.kafka.jaas}, with Boot's defaults. */
record SpringKafkaJaas(
        boolean enabled,

        @DefaultValue("com.sun.security.auth.module.Krb5LoginModule")
        String loginModule,

        @DefaultValue("required") String controlFlag,
        @DefaultValue Map<String, String> options) {

    static final String PREFIX = "spring.kafka.jaas";

    /** The same login as a value of {@code sasl.jaas.config}. Like Boot, it yields to a JAAS file that the JVM was given. */
    Optional<String> config() {
        if (!enabled || System.getProperty("java.security.auth.login.config") != null) {
            return Optional.empty();
        }
        return Optional.of(options.entrySet().stream()
                .map(option -> " " + option.getKey() + "=" + quoted(option.getValue()))
                .collect(Collectors.joining("", loginModule + " " + controlFlag.toLowerCase(Locale.ROOT), ";")));
    }

    private static String quoted(String value) {
        return '"'
                + value.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                + '"';
    }

    /** The options may hold secrets. */
    @Override
    public String toString() {
        return PREFIX;
    }
}
