package dev.millrace.cli.options;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/**
 * A YAML file that is being read.
 *
 * @param variables null if its values are not expanded
 */
public record YamlFile(Path path, @Nullable Variables variables, ConfigErrors errors) {
    // After these words the parser quotes the file, perhaps in the middle of a secret.
    private static final Pattern QUOTATION =
            Pattern.compile("(?s)(,? but |: |(?<=alias|anchor|handle|escape character|character found) ).*");

    /**
     * Parses the file. Only the nodes are built, so values stay as they were typed: "off" is no boolean, and "007" no
     * number.
     *
     * @param kind says what the file is, for the message if it does not exist
     * @throws IllegalArgumentException if it is not YAML. Nothing after that place can be read
     */
    public Optional<ConfigNode> root(String kind) {
        try (InputStream bytes = Files.newInputStream(path)) {
            return new Compose(LoadSettings.builder().build())
                    .composeInputStream(bytes)
                    .map(root -> new ConfigNode(this, "", root, root, false));
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException("The " + kind + " " + path + " does not exist");
        } catch (MarkedYamlEngineException e) {
            String place = e.getProblemMark()
                    .map(mark -> ", line " + (mark.getLine() + 1) + ", column " + (mark.getColumn() + 1))
                    .orElse("");
            throw new IllegalArgumentException(path + place + ": " + withoutQuotation(e.getProblem()));
        } catch (IOException | YamlEngineException e) {
            String reason = e.getCause() instanceof CharacterCodingException ? "it is not UTF-8 text" : e.getMessage();
            throw new IllegalArgumentException("Cannot read " + path + ": " + reason);
        } catch (StackOverflowError e) {
            throw new IllegalArgumentException("Cannot read " + path + ": it is nested too deeply");
        }
    }

    private static String withoutQuotation(String problem) {
        if (problem.contains("cannot start any token")) {
            return "no key or value can start with this character. Indent with spaces, and quote such a value";
        }
        return QUOTATION.matcher(problem).replaceFirst("")
                + (problem.endsWith("but got {") ? ". Between braces or brackets, quote a value that has ${NAME}" : "");
    }
}
