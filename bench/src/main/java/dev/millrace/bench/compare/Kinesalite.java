package dev.millrace.bench.compare;

import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** kinesalite, at the version in bench/kinesalite. */
final class Kinesalite {
    private static final Path SOURCE = Path.of("bench", "kinesalite");
    private static final Path HOME = Path.of(".tools", "kinesalite");

    private Kinesalite() {}

    static Kinesalite install() throws IOException {
        Files.createDirectories(HOME);
        for (String file : List.of("package.json", "package-lock.json", "serve.js")) {
            Files.copy(SOURCE.resolve(file), HOME.resolve(file), StandardCopyOption.REPLACE_EXISTING);
        }
        try (Sandbox sandbox = new Sandbox()) {
            // Through a link, npm would take the prefix for a package that the lock file lacks.
            String prefix = HOME.toRealPath().toString();
            // The one install script builds LevelDB, which a server in memory never loads.
            sandbox.run("npm", "npm", "ci", "--prefix", prefix, "--ignore-scripts", "--prefer-offline", "--no-audit");
        }
        return new Kinesalite();
    }

    Server start(Sandbox sandbox) {
        return Server.start(
                sandbox,
                "kinesalite",
                new ProcessBuilder("node", HOME.resolve("serve.js").toString()));
    }
}
