package io.penstock.testkit;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/**
 * One broker with a listener for each kind of security, and an authorizer that allows what is not denied. Methods
 * that return a map give a client's properties, bootstrap servers included; the map is the caller's to change.
 */
public final class SecuredKafka {
    /** Known to PLAIN and to both SCRAM mechanisms. */
    public static final String USER = "alice";

    public static final String PASSWORD = "alice-s3cret";

    /** What an unsigned OAUTHBEARER token must have among its scopes. */
    public static final String SCOPE = "consume";

    /** After this long, the broker closes a SASL connection that has not authenticated again. */
    public static final Duration SESSION_LIFETIME = Duration.ofSeconds(3);

    private static final String PLAIN_MODULE = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
    private static final String SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule required ";
    private static final String OAUTH_MODULE =
            "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required ";

    private final Identity broker = Identity.generate("broker");
    private final Identity client = Identity.generate(USER);
    private final KafkaCluster cluster = start(broker, client);

    private SecuredKafka() {}

    public static SecuredKafka shared() {
        return Shared.INSTANCE;
    }

    /** Its plaintext listener may do anything. Do not close it. */
    public KafkaCluster cluster() {
        return cluster;
    }

    public Identity brokerIdentity() {
        return broker;
    }

    /** The one client certificate that the mutual TLS listener trusts. */
    public Identity clientIdentity() {
        return client;
    }

    public Map<String, String> tls() {
        return properties("TLS", SecurityProtocol.SSL);
    }

    public Map<String, String> mutualTls() {
        Map<String, String> properties = properties("MTLS", SecurityProtocol.SSL);
        properties.putAll(client.keyProperties());
        return properties;
    }

    /**
     * A login by user name and password.
     *
     * @param protocol SASL_PLAINTEXT or SASL_SSL
     * @param mechanism PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512
     */
    public Map<String, String> password(SecurityProtocol protocol, String mechanism, String user, String password) {
        String module = mechanism.equals("PLAIN") ? PLAIN_MODULE : SCRAM_MODULE;
        return sasl(protocol, mechanism, module + "username=\"" + user + "\" password=\"" + password + "\";");
    }

    /** OAUTHBEARER. The caller adds {@code sasl.login.callback.handler.class}, which makes unsigned tokens. */
    public Map<String, String> bearerToken(SecurityProtocol protocol) {
        return sasl(protocol, "OAUTHBEARER", OAUTH_MODULE + ";");
    }

    /** Denies {@link #USER} everything on a topic or group. */
    public void deny(ResourceType type, String name) {
        Blocking.get(cluster.admin().createAcls(List.of(denial(type, name))).all());
        Blocking.until(() -> isDenied(type, name), () -> "the new ACL");
    }

    /** Undoes {@link #deny}. */
    public void allow(ResourceType type, String name) {
        Blocking.get(cluster.admin()
                .deleteAcls(List.of(denial(type, name).toFilter()))
                .all());
        Blocking.until(() -> !isDenied(type, name), () -> "the removal of the ACL");
    }

    private boolean isDenied(ResourceType type, String name) {
        return !Blocking.get(cluster.admin()
                        .describeAcls(denial(type, name).toFilter())
                        .values())
                .isEmpty();
    }

    private static AclBinding denial(ResourceType type, String name) {
        return new AclBinding(
                new ResourcePattern(type, name, PatternType.LITERAL),
                new AccessControlEntry("User:" + USER, "*", AclOperation.ALL, AclPermissionType.DENY));
    }

    private Map<String, String> sasl(SecurityProtocol protocol, String mechanism, String jaas) {
        Map<String, String> properties = properties(protocol.name(), protocol);
        properties.put("sasl.mechanism", mechanism);
        properties.put("sasl.jaas.config", jaas);
        return properties;
    }

    private Map<String, String> properties(String listener, SecurityProtocol protocol) {
        Map<String, String> properties = new HashMap<>();
        properties.put("bootstrap.servers", cluster.bootstrapServers(listener));
        properties.put("security.protocol", protocol.name());
        if (protocol != SecurityProtocol.SASL_PLAINTEXT) {
            properties.putAll(broker.trustProperties());
        }
        return properties;
    }

    private static KafkaCluster start(Identity broker, Identity client) {
        ClusterBuilder builder = KafkaCluster.builder()
                .listener("TLS", SecurityProtocol.SSL)
                .listener("MTLS", SecurityProtocol.SSL)
                .config("listener.name.mtls.ssl.client.auth", "required")
                .config("num.network.threads", "1")
                .config("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
                .config("allow.everyone.if.no.acl.found", "true")
                .config("super.users", "User:ANONYMOUS")
                .config("sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER")
                .config("connections.max.reauth.ms", Long.toString(SESSION_LIFETIME.toMillis()));
        broker.keyProperties().forEach(builder::config);
        client.trustProperties().forEach(builder::config);
        for (String scram : List.of("SCRAM-SHA-256", "SCRAM-SHA-512")) {
            builder.formatOptions("--add-scram", scram + "=[name=" + USER + ",password=" + PASSWORD + "]");
        }
        Map<String, String> logins = Map.of(
                "plain", PLAIN_MODULE + "user_" + USER + "=\"" + PASSWORD + "\";",
                "scram-sha-256", SCRAM_MODULE + ";",
                "scram-sha-512", SCRAM_MODULE + ";",
                "oauthbearer",
                        OAUTH_MODULE + "unsecuredLoginStringClaim_sub=broker unsecuredValidatorRequiredScope=" + SCOPE
                                + ";");
        for (SecurityProtocol protocol : List.of(SecurityProtocol.SASL_PLAINTEXT, SecurityProtocol.SASL_SSL)) {
            builder.listener(protocol.name(), protocol);
            String prefix = "listener.name." + protocol.name().toLowerCase(Locale.ROOT) + ".";
            logins.forEach((mechanism, jaas) -> builder.config(prefix + mechanism + ".sasl.jaas.config", jaas));
        }
        return builder.start();
    }

    private static final class Shared {
        static final SecuredKafka INSTANCE = new SecuredKafka();
    }
}
