package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.autoconfigure.internal.container.ManagedListeners;
import io.penstock.autoconfigure.internal.settings.ListenerProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Keeps the manual's table, the metadata for IDEs and the settings in force in step. */
class SettingsDocumentationTest {

    private static final Pattern ROW = Pattern.compile("(?m)^\\| `([a-z.<>*-]+)` \\|([^|]*)\\|");

    @Test
    void theTableHasEverySettingThatIdesKnow() throws IOException {
        JsonNode metadata =
                new JsonMapper().readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
        List<JsonNode> settings = metadata.get("properties")
                .valueStream()
                .filter(property -> property.get("name").asString().startsWith("penstock."))
                .toList();

        assertThat(settings)
                .allSatisfy(setting ->
                        assertThat(setting.path("description").asString("")).isNotBlank());
        assertThat(table().keySet().stream().map(name -> "penstock." + name.replaceAll("\\.(<id>\\.)?\\*", "")))
                .containsExactlyInAnyOrderElementsOf(settings.stream()
                        .map(setting -> setting.get("name").asString())
                        .toList());
    }

    @Test
    void theTableHasTheDefaultsInForce() throws IOException {
        Map<String, String> table = table();
        Idle.SHOP.withPropertyValues("penstock.group-id=shop").run(context -> {
            Map<String, Object> inForce = new HashMap<>(context.getBean(ManagedListeners.class)
                    .container("orders")
                    .settings()
                    .effective());
            inForce.keySet().removeIf(name -> name.matches("properties\\..*|bootstrap-servers|group-id"));
            inForce.put("auto-startup", new ListenerProperties().isAutoStartup());

            assertThat(inForce).hasSizeGreaterThan(15).allSatisfy((name, value) -> {
                String text = value.toString().replaceAll("\\.0$", "");
                assertThat(table.get(name)).as(name).isEqualTo(text.equals("[]") ? "none" : "`" + text + "`");
            });
        });
    }

    @Test
    void everyDefaultInTheTableMayBeWrittenOut() throws IOException {
        ApplicationContextRunner shop = Idle.SHOP.withPropertyValues("penstock.group-id=shop");
        Map<String, String> defaults = new HashMap<>(table());
        defaults.values().removeIf(text -> text.isEmpty() || text.startsWith("see "));
        // With its default the listeners would connect.
        defaults.remove("auto-startup");
        assertThat(defaults).hasSizeGreaterThan(25);

        for (String prefix : List.of("penstock.", "penstock.listeners.orders.")) {
            String[] written = defaults.entrySet().stream()
                    .map(row -> (row.getKey().startsWith("total-") ? "penstock." : prefix) + row.getKey() + "="
                            + row.getValue().replace("`", ""))
                    .toArray(String[]::new);
            assertThat(Idle.settings(shop.withPropertyValues(written), "orders"))
                    .isEqualTo(Idle.settings(shop, "orders"));
        }
    }

    private static Map<String, String> table() throws IOException {
        String page = Files.readString(Path.of("../docs/settings.md"));
        String section = page.substring(page.indexOf("## All settings"), page.indexOf("## Fallbacks"));
        return ROW.matcher(section)
                .results()
                .collect(Collectors.toMap(
                        row -> row.group(1), row -> row.group(2).strip()));
    }
}
