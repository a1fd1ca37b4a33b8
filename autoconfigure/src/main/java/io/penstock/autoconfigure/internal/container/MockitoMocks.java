package io.penstock.autoconfigure.internal.container;

import io.penstock.listener.RecordFilter;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.mockito.Answers;
import org.mockito.MockingDetails;
import org.mockito.Mockito;
import org.mockito.invocation.MatchableInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.util.ClassUtils;

/** Recognises Mockito's mocks, whose methods do nothing, so that as listeners or filters they would commit records unhandled. */
final class MockitoMocks {

    private MockitoMocks() {}

    /** False for a spy, which runs the real code. */
    static boolean isMock(Object bean, @Nullable ClassLoader classes) {
        return mockWithin(bean, classes) != null;
    }

    /**
     * A mock answers false to a call that nobody has stubbed, which would drop and commit the record. The filter that
     * is returned keeps such a record. Any other filter is returned as it is.
     */
    static RecordFilter keepingUnstubbed(RecordFilter filter, @Nullable ClassLoader classes) {
        Object mock = mockWithin(filter, classes);
        if (mock == null) {
            return filter;
        }
        // A test may stub or reset the mock during the call, so the stubbing must be there before and after it.
        return (id, record) -> {
            boolean stubbed = Details.answers(mock, id, record);
            return filter.accept(id, record) || !stubbed || !Details.answers(mock, id, record);
        };
    }

    private static @Nullable Object mockWithin(Object bean, @Nullable ClassLoader classes) {
        if (!ClassUtils.isPresent("org.mockito.Mockito", classes)) {
            return null;
        }
        for (Object layer = bean; layer != null; layer = AopProxyUtils.getSingletonTarget(layer)) {
            if (Details.isMock(layer)) {
                return layer;
            }
        }
        return null;
    }

    /** Loaded only where Mockito is present. */
    private static final class Details {

        /** Whether the test has said what the mocked filter answers for this record. */
        static boolean answers(Object mock, String id, Object record) {
            MockingDetails details = Mockito.mockingDetails(mock);
            return !(details.getMockCreationSettings().getDefaultAnswer() instanceof Answers)
                    || details.getStubbings().stream()
                            .anyMatch(stubbing -> stubbing instanceof MatchableInvocation call
                                    && call.getInvocation()
                                            .getMethod()
                                            .getName()
                                            .equals("accept")
                                    && matches(call, id, record));
        }

        @SuppressWarnings("unchecked") // Mockito gives its matchers as a raw type.
        private static boolean matches(MatchableInvocation call, Object... arguments) {
            return call.getMatchers().size() == arguments.length
                    && IntStream.range(0, arguments.length)
                            .allMatch(i -> call.getMatchers().get(i).matches(arguments[i]));
        }

        static boolean isMock(Object object) {
            try {
                MockingDetails details = Mockito.mockingDetails(object);
                // Spring spies on an interface proxy with a mock that forwards every call to it.
                return details.isMock()
                        && !details.isSpy()
                        && !details.getMockCreationSettings()
                                .getDefaultAnswer()
                                .getClass()
                                .getSimpleName()
                                .equals("ForwardsInvocations");
            } catch (IllegalStateException | LinkageError e) {
                // Mockito cannot start in this JVM, so it has made no mocks.
                return false;
            }
        }
    }
}
