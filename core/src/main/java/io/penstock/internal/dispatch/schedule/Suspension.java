package io.penstock.internal.dispatch.schedule;

import java.util.ArrayList;
import java.util.List;

/** A call that has returned without being finished. Tasks whose trouble no longer points here have left it. */
final class Suspension {

    final List<Task> tasks;

    /** Whether it counts against {@code workers}: a stage does, a missing acknowledgment does not. */
    boolean takesWorker;

    /** Whether the call was interrupted, so that its success proves nothing. */
    boolean interrupted;

    Suspension(List<Task> tasks, boolean takesWorker) {
        this.tasks = tasks;
        this.takesWorker = takesWorker;
    }

    List<Task> remaining() {
        List<Task> remaining = new ArrayList<>(tasks.size());
        for (Task task : tasks) {
            if (task.trouble != null && task.trouble.suspension == this) {
                remaining.add(task);
            }
        }
        return remaining;
    }
}
