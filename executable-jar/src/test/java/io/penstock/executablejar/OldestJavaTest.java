package io.penstock.executablejar;

import io.penstock.testkit.Jdk;

class OldestJavaTest extends WebApplicationChecks {

    @Override
    Jdk jdk() {
        return Jdk.oldest();
    }
}
