package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.Mode;
import java.util.List;

/**
 * What sets one member apart from the others of its trial.
 *
 * @param tight whether it has a small heap, little direct memory and a small total budget
 * @param instanceId empty unless it is a static member
 */
record MemberSetup(Mode mode, boolean tight, String instanceId) {

    static final long TIGHT_BUDGET = 1 << 20;

    static MemberSetup of(Mode mode) {
        return new MemberSetup(mode, false, "");
    }

    boolean isStatic() {
        return !instanceId.isEmpty();
    }

    List<String> jvmFlags() {
        return tight ? List.of("-Xms48m", "-Xmx48m", "-XX:MaxDirectMemorySize=10M") : List.of("-Xmx192m");
    }
}
