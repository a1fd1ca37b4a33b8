package io.penstock.actuate;

import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import io.penstock.testkit.KafkaCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A Boot application with a web server on loopback, seen as an operator sees it. */
final class ServedApplication implements AutoCloseable {

    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final String WRITABLE = "--management.endpoint.penstock.access=unrestricted";

    private static final HttpClient HTTP = HttpClient.newHttpClient();

    final ConfigurableApplicationContext context;
    private final ListenerRegistry registry;

    @EnableAutoConfiguration
    static class Bare {}

    record Answer(int status, String text) {

        JsonNode json() {
            return JsonMapper.shared().readTree(text);
        }

        String at(String pointer) {
            return json().at(pointer).asString("");
        }
    }

    ServedApplication(String... arguments) {
        this(Bare.class, arguments);
    }

    ServedApplication(Class<?> configuration, String... arguments) {
        context = new SpringApplicationBuilder(Bare.class, configuration)
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "spring.main.banner-mode=off",
                        "management.endpoints.web.exposure.include=*",
                        "management.endpoint.health.show-details=always",
                        "management.endpoint.health.probes.enabled=true",
                        "spring.kafka.bootstrap-servers="
                                + KafkaCluster.shared().bootstrapServers())
                .run(Stream.concat(Stream.of("--spring.main.web-application-type=servlet"), Stream.of(arguments))
                        .toArray(String[]::new));
        registry = context.getBean(ListenerRegistry.class);
    }

    /** A listener whose group is named after its topic. */
    static ListenerDefinition.Builder listener(String id, String topic) {
        return ListenerDefinition.withId(id).topics(topic).groupId(id + "-" + topic);
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await().atMost(PATIENCE).untilAsserted(assertion);
    }

    ListenerContainer create(ListenerDefinition definition) {
        return registry.create(definition);
    }

    ListenerContainer assigned(ListenerDefinition definition) {
        ListenerContainer container = create(definition);
        container.awaitAssigned(PATIENCE);
        return container;
    }

    void removeListeners() {
        registry.containers()
                .forEach(container -> registry.remove(container.id()).join());
    }

    Answer get(String path) {
        return send(request(path));
    }

    /** Single quotes in the body stand for double ones. */
    Answer post(String path, String body) {
        return send(request(path)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body.replace('\'', '"'))));
    }

    Answer post(String path) {
        return post(path, "{}");
    }

    /** The lines of a scrape that belong to this series name and hold every one of the fragments. */
    List<String> series(String name, String... fragments) {
        return get("prometheus")
                .text()
                .lines()
                .filter(line ->
                        line.startsWith(name + "{") && Stream.of(fragments).allMatch(line::contains))
                .toList();
    }

    /** The sum of those series, or NaN if there is none. */
    double scraped(String name, String... fragments) {
        return series(name, fragments).stream()
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .reduce(Double::sum)
                .orElse(Double.NaN);
    }

    @Override
    public void close() {
        context.close();
    }

    private HttpRequest.Builder request(String path) {
        String port = context.getEnvironment().getProperty("local.server.port");
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path));
    }

    private static Answer send(HttpRequest.Builder request) {
        try {
            HttpResponse<String> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
            return new Answer(response.statusCode(), response.body());
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
