package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.Mode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What sets one member apart from the others of its trial.
 *
 * @param tight whether it has a small heap, little direct memory and a small total budget
 * @param instanceId empty unless it is a static member
 * @param patient whether its producer and its transactions outwait any fault. It must not be killed in a transaction
 */
record MemberSetup(Mode mode, boolean tight, String instanceId, boolean patient) {

    static final long TIGHT_BUDGET = 1 << 20;

    private static final int PATIENCE_MS = 300_000;

    MemberSetup(Mode mode, boolean tight, String instanceId) {
        this(mode, tight, instanceId, false);
    }

    static MemberSetup of(Mode mode) {
        return new MemberSetup(mode, false, "");
    }

    /** A pool that is short of memory soon parks its stuck keys. */
    static MemberSetup tight(Mode mode) {
        return new MemberSetup(mode, true, "");
    }

    MemberSetup asPatient() {
        return new MemberSetup(mode, tight, instanceId, true);
    }

    /** Unless it is patient, a commit times out before its request does, and an open transaction is soon aborted. */
    Map<String, Object> producerProperties(boolean transactional) {
        Map<String, Object> properties = new HashMap<>();
        properties.put("max.block.ms", patient ? PATIENCE_MS : 2000);
        properties.put("request.timeout.ms", patient ? PATIENCE_MS : 3000);
        if (patient) {
            properties.put("delivery.timeout.ms", 2 * PATIENCE_MS);
        }
        if (transactional) {
            properties.put("transaction.timeout.ms", patient ? PATIENCE_MS : 3000);
        }
        return properties;
    }

    boolean isStatic() {
        return !instanceId.isEmpty();
    }

    List<String> jvmFlags() {
        return tight ? List.of("-Xms48m", "-Xmx48m", "-XX:MaxDirectMemorySize=10M") : List.of("-Xmx192m");
    }
}
