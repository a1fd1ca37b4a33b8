package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.annotation.Key;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.validation.autoconfigure.ValidationAutoConfiguration;
import org.springframework.validation.annotation.Validated;

@ExtendWith(OutputCaptureExtension.class)
class ParameterConstraintsTest {

    static class Plain {
        @ConsumerListener(id = "single", topics = "a")
        void single(@Valid @Size(max = 3) String code, @Key @NotNull String key) {}

        @ConsumerListener(id = "batch", topics = "b")
        void batch(List<@NotBlank String> codes) {}
    }

    @Validated
    public static class Proxied {
        @ConsumerListener(id = "proxied", topics = "c")
        public void on(@Size(max = 3) String checked) {}
    }

    @Test
    void aConstraintThatNothingChecksIsNamed(CapturedOutput log) {
        Idle.APP
                .withConfiguration(AutoConfigurations.of(ValidationAutoConfiguration.class))
                .withPropertyValues("penstock.group-id=shop")
                .withBean(Plain.class)
                .withBean(Proxied.class)
                .run(context -> assertThat(context).hasNotFailed());

        assertThat(log)
                .contains("Listener 'single': Parameter 'code' has @Size, which is not checked")
                .contains("Listener 'batch': Parameter 'codes' has @NotBlank, which is not checked")
                .doesNotContain("@NotNull", "Parameter 'checked'");
    }
}
