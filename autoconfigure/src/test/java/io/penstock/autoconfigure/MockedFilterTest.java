package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.argThat;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import io.penstock.container.ListenerDefinition;
import io.penstock.listener.RecordFilter;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class MockedFilterTest {

    @Test
    void aMockDropsOnlyWhatItIsStubbedToDrop() {
        RecordFilter filter = mock(RecordFilter.class);
        List<String> seen = new CopyOnWriteArrayList<>();
        try (Running app = new Running()) {
            app.start(builder -> builder.initializers(
                            context -> context.getBeanFactory().registerSingleton("filter", filter)))
                    .registry()
                    .create(ListenerDefinition.withId("orders")
                            .topics(app.topic)
                            .handler(String.class, seen::add));

            app.send("unstubbed").catchUp();
            assertThat(seen).containsExactly("unstubbed");
            verify(filter).accept(eq("orders"), any());

            when(filter.accept(any(), argThat(record -> "dropped".equals(record.value()))))
                    .thenReturn(false);
            app.send("dropped", "other").catchUp();
            assertThat(seen).containsExactly("unstubbed", "other");
        }
    }
}
