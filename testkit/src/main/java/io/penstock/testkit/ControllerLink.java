package io.penstock.testkit;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.requests.RequestHeader;

/**
 * Relays the brokers' connections to the controller, so that those of one broker can be cut. A broker is known by the
 * client id of its first request, which ends in its node id. Safe for any thread.
 */
final class ControllerLink implements AutoCloseable {

    private final int controllerPort;
    private final ServerSocket front = Blocking.call(() -> new ServerSocket(0, 128, InetAddress.getLoopbackAddress()));
    private final Map<Socket, String> nodeIds = new ConcurrentHashMap<>();
    private final Set<String> cutOff = ConcurrentHashMap.newKeySet();

    ControllerLink(int controllerPort) {
        this.controllerPort = controllerPort;
        Blocking.daemon("controller-link", this::acceptAll).start();
    }

    /** Where brokers are told that the controller is. */
    int port() {
        return front.getLocalPort();
    }

    void cut(int brokerId) {
        String id = Integer.toString(brokerId);
        cutOff.add(id);
        nodeIds.forEach((socket, nodeId) -> {
            if (nodeId.equals(id)) {
                KafkaProxy.closeSocket(socket);
            }
        });
    }

    void mend() {
        cutOff.clear();
    }

    @Override
    public void close() {
        KafkaProxy.closeSocket(front);
    }

    private void acceptAll() {
        try {
            while (true) {
                Socket broker = front.accept();
                Blocking.daemon("controller-link-requests", () -> relay(broker)).start();
            }
        } catch (IOException closed) {
            // The cluster has been closed.
        }
    }

    private void relay(Socket broker) {
        try (broker;
                Socket controller = new Socket(InetAddress.getLoopbackAddress(), controllerPort)) {
            DataInputStream in = new DataInputStream(broker.getInputStream());
            byte[] first = in.readNBytes(in.readInt());
            String nodeId =
                    RequestHeader.parse(ByteBuffer.wrap(first)).clientId().replaceFirst(".*\\D", "");
            nodeIds.put(broker, nodeId);
            if (!cutOff.contains(nodeId)) {
                DataOutputStream out = new DataOutputStream(controller.getOutputStream());
                out.writeInt(first.length);
                out.write(first);
                Blocking.daemon("controller-link-responses", () -> copy(controller, broker))
                        .start();
                copy(broker, controller);
            }
        } catch (IOException disconnected) {
            // One side is down, and the broker will connect again.
        } finally {
            nodeIds.remove(broker);
        }
    }

    private static void copy(Socket from, Socket to) {
        try (to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException disconnected) {
            // Closing this side has ended the other direction too.
        }
    }
}
