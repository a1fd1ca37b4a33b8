package io.penstock.autoconfigure.internal.container;

import org.jspecify.annotations.Nullable;
import org.mockito.MockingDetails;
import org.mockito.Mockito;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.util.ClassUtils;

/** Recognises Mockito's mocks, whose methods do nothing, so that as listeners they would commit records unhandled. */
final class MockitoMocks {

    private MockitoMocks() {}

    /** False for a spy, which runs the real code. */
    static boolean isMock(Object bean, @Nullable ClassLoader classes) {
        if (!ClassUtils.isPresent("org.mockito.Mockito", classes)) {
            return false;
        }
        for (Object layer = bean; layer != null; layer = AopProxyUtils.getSingletonTarget(layer)) {
            if (Details.isMock(layer)) {
                return true;
            }
        }
        return false;
    }

    /** Loaded only where Mockito is present. */
    private static final class Details {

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
