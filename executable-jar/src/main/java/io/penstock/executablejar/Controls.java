package io.penstock.executablejar;

import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Lets a test use the registry. It is called from the common pool, whose threads cannot see the application. */
@RestController
class Controls {

    private final ListenerRegistry registry;
    private final Work work;
    private final String run;

    Controls(ListenerRegistry registry, Work work, @Value("${run}") String run) {
        this.registry = registry;
        this.work = work;
        this.run = run;
    }

    @PostMapping("/orders/{id}/repair")
    void repair(@PathVariable String id) {
        work.repair(id);
    }

    @PostMapping("/listeners/{id}/create")
    CompletableFuture<?> create(@PathVariable String id, @RequestBody Map<String, String> settings) {
        ListenerDefinition.Builder definition =
                ListenerDefinition.withId(id).topics(run + "-" + id).groupId(run + "-" + id);
        definition.setting("auto-startup", true);
        settings.forEach(definition::setting);
        return onCommonPool(() -> {
            registry.create(
                    settings.containsKey("value-deserializer")
                            ? definition.handler(Order.class, order -> work.perform(id, order))
                            : definition.handler(byte[].class, bytes -> Work.requireApplicationLoader()));
            return CompletableFuture.completedFuture(null);
        });
    }

    @PostMapping("/listeners/{id}/stop")
    CompletableFuture<?> stop(@PathVariable String id) {
        return onCommonPool(() -> registry.container(id).stop());
    }

    @PostMapping("/listeners/{id}/start")
    CompletableFuture<?> start(@PathVariable String id) {
        return CompletableFuture.runAsync(() -> registry.container(id).start());
    }

    @PostMapping("/listeners/{id}/remove")
    CompletableFuture<?> remove(@PathVariable String id) {
        return onCommonPool(() -> registry.remove(id));
    }

    private static CompletableFuture<Void> onCommonPool(Supplier<CompletableFuture<Void>> action) {
        return CompletableFuture.supplyAsync(action).thenCompose(done -> done);
    }
}
