package io.penstock.autoconfigure.internal.settings;

import java.util.List;
import java.util.Optional;

/** Where a listener's client keys come from, other than its own definition and the settings under {@code penstock}. */
public interface ClientFallbacks {

    /** The keys beneath the shared settings. The layer that wins comes last. */
    List<ClientLayer> layers();

    /** The broker of a test or a service connection, which wins over the shared settings. */
    Optional<ClientLayer> suppliedBroker();

    /** Whether the supplied broker is certainly a test's. A service connection may also be that of production. */
    boolean suppliesTestBroker();

    /** Names the login that these fallbacks install for the whole JVM, if they do. */
    Optional<String> jvmWideLogin();

    /**
     * Refuses keys whose meaning the listener would have only in part, and notes what it knows of those that Kafka does not
     * define.
     *
     * @param explicitId the listener's id if the user chose it, or else empty
     */
    void review(ClientKeys keys, String explicitId, UnhonouredKeys unhonoured);
}
