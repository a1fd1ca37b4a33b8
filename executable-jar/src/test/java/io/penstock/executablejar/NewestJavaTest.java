package io.penstock.executablejar;

import io.penstock.testkit.Jdk;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf(value = "isInstalled", disabledReason = "This machine has only one release of Java")
class NewestJavaTest extends WebApplicationChecks {

    static boolean isInstalled() {
        return Jdk.newest().release() > Jdk.oldest().release();
    }

    @Override
    Jdk jdk() {
        return Jdk.newest();
    }
}
