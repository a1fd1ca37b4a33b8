package io.penstock.internal.dispatch.history;

import java.util.concurrent.TimeUnit;

/** A fault with a name. Its time is printed, on the clock that violations use. */
record Step(String name, Runnable action) {

    static void take(String name, Runnable action) {
        new Step(name, action).take();
    }

    void take() {
        long start = System.nanoTime();
        action.run();
        System.out.printf("%s: %d ms from %d%n", name, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start), start);
    }
}
