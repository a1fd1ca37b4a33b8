package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.ExactlyOnce;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;

/** Works out a listener's settings from its own, those for all listeners, and the fallbacks. */
public final class SettingsResolver {

    private static final String JAAS_FILE = "java.security.auth.login.config";

    private final ApplicationContext context;
    private final Environment environment;
    private final ClientFallbacks fallbacks;

    public SettingsResolver(ApplicationContext context, ClientFallbacks fallbacks) {
        this.context = context;
        this.environment = context.getEnvironment();
        this.fallbacks = fallbacks;
    }

    /** Refuses misspelt keys and bad shared values, and warns of settings for other ids than these. */
    public void checkKeys(Collection<String> ids) {
        List<SettingKey> keys = SettingKey.allIn(environment, List.of());
        new KeyCheck(ids).check(keys);
        GivenSettings.of(SettingKey.ROOT, keys, environment).bindTo(new PenstockProperties());
    }

    /**
     * Applies every fallback, and refuses what is missing or wrong.
     *
     * @param explicitId whether the id is the user's choice
     * @param returnsNothing whether the listener's method can have no results, so that a shared {@code send-to} passes it by
     */
    public ListenerSettings resolve(ListenerDefinition definition, boolean explicitId, boolean returnsNothing) {
        Subscription subscription = SubscriptionParser.of(definition);
        List<SettingKey> keys = SettingKey.allIn(environment, namesFor(definition.id()));
        GivenSettings shared = GivenSettings.of(SettingKey.ROOT, keys, environment);
        GivenSettings own = ownSettings(definition, keys);
        GivenSettings given = own.over(shared);
        ListenerProperties properties = given.bindTo(new ListenerProperties());

        ClientKeys client = clientKeys(definition, shared, own);
        properties.setGroupId(group(client, own));
        boolean batchSizeGiven = given.key("batch.max-size").isPresent();
        UnhonouredKeys unhonoured = new UnhonouredKeys(client, subscription, batchSizeGiven);
        fallbacks.review(client, explicitId ? definition.id() : "", unhonoured);
        properties.setBootstrapServers(client.servers());
        if (properties.isAutoStartup()) {
            checkStaysWithinTheTest(client, own);
        }
        Map<String, Object> kafka =
                client.build(context.getBeanProvider(SslBundles.class).getIfUnique());
        ClientCheck.checkValues(kafka, client);
        if (!batchSizeGiven) {
            client.text(UnhonouredKeys.POLL_SIZE)
                    .map(String::strip)
                    .filter(size -> size.matches("\\d{1,10}"))
                    .ifPresent(size -> properties.getBatch().setMaxSize(Integer.parseInt(size)));
        }
        properties.setSendTo(ResultTopic.of(definition, own, shared, subscription, returnsNothing));
        ProducerKeys producer = new ProducerKeys(
                shared, own, client, properties.getExactlyOnce().contains(ExactlyOnce.KAFKA));
        return new ListenerSettings(
                new DispatchSettingsFactory(context, given, properties, producer)
                        .create(definition.id(), subscription, kafka),
                properties,
                own,
                shared,
                client,
                producer,
                unhonoured,
                context.getClassLoader());
    }

    private static List<String> namesFor(String id) {
        return SettingDescription.ALL.stream()
                .map(SettingDescription::name)
                .flatMap(name -> Stream.of(name, SettingKey.LISTENERS + "." + RelaxedNames.uniform(id) + "." + name))
                .toList();
    }

    private GivenSettings ownSettings(ListenerDefinition definition, List<SettingKey> all) {
        List<SettingKey> keys = new ArrayList<>(SettingKey.allIn(definition));
        all.stream()
                .filter(key -> key.startsWith(SettingKey.LISTENERS))
                .flatMap(key -> key.skip(1).below(definition.id()).stream())
                // The rest are misspelt, which start-up reports, or are for a listener whose id begins like this one's.
                .filter(SettingKey::isKnown)
                .forEach(keys::add);
        new KeyCheck(List.of()).checkSettings(keys);
        return GivenSettings.of("penstock.listeners." + definition.id(), keys, environment);
    }

    private ClientKeys clientKeys(ListenerDefinition definition, GivenSettings shared, GivenSettings own) {
        ClientKeys client = new ClientKeys();
        fallbacks.layers().forEach(client::add);
        client.add(shared.clientLayer(ClientLayer.Kind.SHARED));
        fallbacks.suppliedBroker().ifPresent(client::add);
        if (!definition.groupId().isBlank()) {
            client.add(new ClientLayer(
                    "its groupId", ClientLayer.Kind.OWN, Map.of(ClientKeys.GROUP, definition.groupId())));
        }
        ClientLayer ownLayer = own.clientLayer(ClientLayer.Kind.OWN);
        if (!ownLayer.keys().containsKey(ClientKeys.SERVERS)) {
            client.add(ownLayer);
            return client;
        }
        Optional<String> otherCluster =
                client.text(ClientKeys.SERVERS).filter(servers -> client.isGiven(ClientKeys.SERVERS));
        client.withholdCredentials();
        client.add(ownLayer);
        checkOwnLogin(client, !otherCluster.equals(client.text(ClientKeys.SERVERS)) && otherCluster.isPresent());
        return client;
    }

    /** Without a login of the listener's own, Kafka falls back on that of the whole JVM. Kerberos sends no password. */
    private void checkOwnLogin(ClientKeys client, boolean secondCluster) {
        if (!client.logsIn() || client.text(ClientKeys.JAAS).isPresent()) {
            return;
        }
        Optional<String> file = Optional.ofNullable(System.getProperty(JAAS_FILE))
                .filter(path -> secondCluster && !ClientCheck.usesKerberos(client))
                .map(path -> "the file in " + JAAS_FILE);
        fallbacks.jvmWideLogin().or(() -> file).ifPresent(login -> {
            throw new ListenerConfigurationException(
                    "It has its own bootstrap servers, and would log in to them with " + login + ".",
                    "Set " + client.source(ClientKeys.SERVERS) + ".properties." + ClientKeys.JAAS + ".");
        });
    }

    /** A test that starts the whole application must not commit the records of a real second cluster. */
    private void checkStaysWithinTheTest(ClientKeys client, GivenSettings own) {
        if (client.source(ClientKeys.SERVERS).kind() == ClientLayer.Kind.OWN
                && fallbacks.suppliesTestBroker()
                && !client.servers().stream().allMatch(ServerAddresses::isLoopback)) {
            throw new ListenerConfigurationException(
                    "A test has supplied an embedded broker, but this listener would join its group and commit on "
                            + String.join(",", client.servers()) + ".",
                    "In the test, set %1$s.bootstrap-servers blank to use the embedded broker, or %1$s.auto-startup=false."
                            .formatted(own.prefix()));
        }
    }

    private static String group(ClientKeys client, GivenSettings own) {
        return client.text(ClientKeys.GROUP)
                .map(String::strip)
                .orElseThrow(() -> new ListenerConfigurationException(
                        "It has no consumer group. A listener's id is never its group.",
                        "Set groupId in the annotation, " + own.prefix() + ".group-id or penstock.group-id."));
    }
}
