package io.penstock.executablejar;

/** A record's value, which tells the listener how to behave. */
record Order(String id, Behaviour behaviour) {

    enum Behaviour {
        SUCCEED,
        FAIL_UNTIL_REPAIRED,
        KILL_THE_LISTENER_ONCE,
        /** Takes every thread of the common pool for good, and returns only once the listener is being stopped. */
        OUTLAST_A_STOP,
        STOP_THE_LISTENER
    }
}
