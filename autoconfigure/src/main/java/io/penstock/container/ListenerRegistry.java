package io.penstock.container;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The bean that holds every listener. Ids match as in settings: case, dashes and dots make no difference. */
public interface ListenerRegistry {

    List<ListenerContainer> containers();

    Optional<ListenerContainer> find(String id);

    /** Throws IllegalArgumentException, naming the nearest id, if there is no such listener. */
    ListenerContainer container(String id);

    /**
     * Adds a listener. It starts at once, or with the application if that is still starting, unless its {@code
     * auto-startup} is off.
     *
     * @throws ListenerConfigurationException for what would have stopped start-up in an annotated listener
     */
    ListenerContainer create(ListenerDefinition definition);

    /** Stops a listener and forgets it. Its id is free again when the future completes. */
    CompletableFuture<Void> remove(String id);

    /** {@link ListenerContainer#awaitAssigned} for every listener that has not been left stopped. */
    void awaitAssigned(Duration timeout);

    /** {@link ListenerContainer#awaitCaughtUp} for every listener that has not been left stopped. */
    void awaitCaughtUp(Duration timeout);
}
