package io.penstock.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OneLineTest {

    @ParameterizedTest
    @ValueSource(ints = {0, '\t', '\n', 0x0B, '\f', '\r', 0x1B, 0x7F, 0x85, 0x9B, 0x2028, 0x2029, 0x202E})
    void aRunOfBreaksBecomesOneSpace(int character) {
        assertThat(OneLine.of("a" + Character.toString(character).repeat(2) + "b"))
                .isEqualTo("a b");
    }

    @Test
    void otherTextStays() {
        assertThat(OneLine.of("Zoë  注文 😀 $1 \\n")).isEqualTo("Zoë  注文 😀 $1 \\n");
        assertThat(OneLine.of(null)).isEqualTo("null");
    }

    @Test
    void theLimitIncludesTheDotsAndSplitsNoCharacter() {
        assertThat(OneLine.of("abc\nef", 6)).isEqualTo("abc ef");
        assertThat(OneLine.of("a\ncdefg", 6)).isEqualTo("a c...");
        assertThat(OneLine.cut("a\n😀efg", 6)).isEqualTo("a\n...");
    }
}
