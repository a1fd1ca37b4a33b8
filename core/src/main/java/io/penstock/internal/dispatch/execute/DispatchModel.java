package io.penstock.internal.dispatch.execute;

import java.util.function.LongSupplier;

/** Decides which threads call a listener. Its methods are safe on any thread, once all members have been added. */
public interface DispatchModel {

    /**
     * Adds a group member, whose thread does not run yet.
     *
     * @param allowance how many decoded bytes it may hold
     */
    MemberDispatcher addMember(int number, LongSupplier allowance, boolean checkCrcs);

    /** How many calls are running or open. */
    int busyWorkers();

    /** Ends the threads that belong to no member, once their calls have returned. */
    void shutdown();
}
