package io.penstock.internal.wire;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.utils.Utils;

/** Turns host names into addresses. */
public final class Addresses {

    private Addresses() {}

    /** The configured bootstrap servers, checked but not resolved. Their ids are negative. */
    public static List<Node> bootstrapServers(AbstractConfig config) {
        List<Node> nodes = new ArrayList<>();
        for (String server : config.getList(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG)) {
            if (!server.isBlank()) {
                nodes.add(parse(server.strip(), -1 - nodes.size()));
            }
        }
        if (nodes.isEmpty()) {
            throw new ConfigException("bootstrap.servers is empty; give at least one host:port");
        }
        return nodes;
    }

    private static Node parse(String server, int id) {
        String host = Utils.getHost(server);
        Integer port = server.matches(".*:\\d{1,5}") ? Utils.getPort(server) : null;
        if (host == null || host.isEmpty() || port == null || port > 0xffff) {
            // Text before an @ may be a user name and password, so the message must not quote it.
            throw new ConfigException(
                    "'" + server.replaceAll(".*@", "...@") + "' in bootstrap.servers is not of the form host:port");
        }
        return new Node(id, host, port);
    }

    /** Blocks. Successive attempts go through the name's addresses in turn. */
    static InetAddress resolve(Route route, int attempt, AbstractConfig config) throws UnknownHostException {
        InetAddress[] addresses = InetAddress.getAllByName(route.host());
        InetAddress address = addresses[Math.floorMod(attempt, addresses.length)];
        boolean canonical = config.getString(ConsumerConfig.CLIENT_DNS_LOOKUP_CONFIG)
                        .equals("resolve_canonical_bootstrap_servers_only")
                && bootstrapServers(config).stream()
                        .anyMatch(node -> node.host().equals(route.host()));
        return canonical ? InetAddress.getByAddress(address.getCanonicalHostName(), address.getAddress()) : address;
    }
}
