package io.penstock.testkit;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * One client's connection through the proxy. One thread reads requests, one reads responses, and a third writes to
 * the client, so that latency delays responses without limiting how many are on their way.
 */
final class ProxyConnection implements Closeable {
    private final KafkaProxy proxy;
    private final String brokerAddress;
    private final Peer client;
    private final Peer broker;
    private final Queue<ProxiedRequest> unanswered = new ConcurrentLinkedQueue<>();
    private final ScheduledExecutorService writer =
            Executors.newSingleThreadScheduledExecutor(task -> Blocking.daemon("proxy-writer", task));

    ProxyConnection(KafkaProxy proxy, Socket client, Socket broker) throws IOException {
        this.proxy = proxy;
        this.brokerAddress = Loopback.address(broker.getPort());
        this.client = new Peer(client);
        this.broker = new Peer(broker);
    }

    void start() {
        Blocking.daemon("proxy-requests", () -> repeat(this::forwardRequest)).start();
        Blocking.daemon("proxy-responses", () -> repeat(this::forwardResponse)).start();
    }

    /** Answers in the broker's place, after the responses that are still due. */
    void answer(byte[] frame) {
        Blocking.until(() -> unanswered.isEmpty() || isClosed(), () -> "earlier responses");
        deliver(() -> client.write(frame, frame.length));
    }

    void cutWithin(byte[] frame) {
        deliver(() -> {
            client.write(frame, frame.length / 2);
            close();
        });
    }

    boolean isClosed() {
        return client.socket.isClosed();
    }

    @Override
    public void close() {
        KafkaProxy.closeSocket(client.socket);
        KafkaProxy.closeSocket(broker.socket);
        writer.shutdownNow();
        proxy.forget(this);
    }

    private void forwardRequest() throws IOException {
        byte[] frame = client.read();
        ProxiedRequest request = new ProxiedRequest(frame, brokerAddress);
        proxy.record(request);
        for (Fault fault : proxy.faultsFor(request)) {
            if (fault.intercept(request, this)) {
                return;
            }
        }
        if (request.api() != ApiKeys.PRODUCE
                || request.body(ProduceRequestData.class).acks() != 0) {
            unanswered.add(request);
        }
        broker.write(frame, frame.length);
    }

    private void forwardResponse() throws IOException {
        byte[] frame = broker.read();
        ProxiedRequest request = unanswered.element();
        frame = proxy.redirect(request, frame);
        for (Fault fault : proxy.faultsFor(request)) {
            frame = fault.alter(request, frame, this);
        }
        byte[] response = frame;
        deliver(() -> client.write(response, response.length));
        unanswered.remove();
    }

    private void deliver(Step write) {
        writer.schedule(() -> attempt(write), proxy.latency().toNanos(), TimeUnit.NANOSECONDS);
    }

    private void repeat(Step step) {
        while (!isClosed()) {
            attempt(step);
        }
    }

    private void attempt(Step step) {
        try {
            step.run();
        } catch (IOException | RejectedExecutionException disconnected) {
            close();
        } catch (RuntimeException e) {
            proxy.report(e);
            close();
        }
    }

    private interface Step {
        void run() throws IOException;
    }

    private static final class Peer {
        final Socket socket;
        final DataInputStream in;
        final DataOutputStream out;

        Peer(Socket socket) throws IOException {
            this.socket = socket;
            socket.setTcpNoDelay(true);
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
        }

        byte[] read() throws IOException {
            byte[] frame = new byte[in.readInt()];
            in.readFully(frame);
            return frame;
        }

        void write(byte[] frame, int bytesToSend) throws IOException {
            out.writeInt(frame.length);
            out.write(frame, 0, bytesToSend);
            out.flush();
        }
    }
}
