package io.penstock.container;

import org.jspecify.annotations.Nullable;

/** A listener cannot run as it is declared or configured. */
public class ListenerConfigurationException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final String problem;
    private final String fix;

    public ListenerConfigurationException(String problem, String fix) {
        this(problem, fix, null);
    }

    public ListenerConfigurationException(String problem, String fix, @Nullable Throwable cause) {
        super(problem + " " + fix, cause);
        this.problem = problem;
        this.fix = fix;
    }

    public String problem() {
        return problem;
    }

    public String fix() {
        return fix;
    }

    /** The same fault, told of the listener that has it. */
    public ListenerConfigurationException in(String listener) {
        return new ListenerConfigurationException(listener + ": " + problem, fix, getCause());
    }
}
