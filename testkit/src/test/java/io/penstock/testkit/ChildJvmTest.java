package io.penstock.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChildJvmTest {
    @Test
    void aChildDiesWhenItsParentIsKilled(@TempDir Path temporary) {
        int port = Loopback.freePort();
        try (ChildJvm parent = ChildJvm.start(
                System.getProperty("java.class.path"),
                List.of("-Djava.io.tmpdir=" + temporary),
                Parent.class.getName(),
                List.of(Integer.toString(port)))) {
            parent.awaitWhileAlive(() -> Loopback.accepts(port), "its child listened");

            parent.kill();

            await().atMost(Blocking.LIMIT).until(() -> !Loopback.accepts(port));
        }
    }

    @Test
    void stoppingRunsShutdownHooks() {
        int port = Loopback.freePort();
        try (ChildJvm child = ChildJvm.start(Server.class, Integer.toString(port))) {
            child.awaitWhileAlive(() -> Loopback.accepts(port), "it listened");
            child.freeze();
            child.thaw();

            child.stop();

            assertThat(child.output()).contains("stopping");
        }
    }

    static class Parent {
        public static void main(String[] args) {
            ChildJvm.start(Server.class, args).awaitExit();
        }
    }

    static class Server {
        public static void main(String[] args) throws IOException {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("stopping")));
            try (ServerSocket socket =
                    new ServerSocket(Integer.parseInt(args[0]), 0, InetAddress.getLoopbackAddress())) {
                while (true) {
                    socket.accept().close();
                }
            }
        }
    }
}
