package dev.millrace.acceptance.security;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where the server and the commands get the credentials for their own calls. */
@Tag("embedded")
class OwnCredentialsTest {
    private static final String ROLE = "arn:aws:iam::111111111111:role/";

    private final CredentialSources sources = new CredentialSources();
    private final Map<String, String> variables = new HashMap<>(sources.variables());
    private final List<String> keysSeen = new CopyOnWriteArrayList<>();
    private final String bucket = "b" + UUID.randomUUID();
    private final String service = StubServer.serve("/" + bucket, call -> {
        keysSeen.add(keyOf(call));
        return StubServer.Reply.of(call.method().equals("PUT") ? 200 : 404, "");
    });

    @TempDir
    private Path directory;

    @Test
    void aWebIdentityIsExchangedOnceForAllServices() throws IOException {
        useWebIdentity();
        TestFunction function = TestFunction.replying(call -> TestFunction.thrown());
        try (Server server = launch().start()) {
            hose(server, ", " + TestFirehose.processors(function.asProcessor("NumberOfRetries", "0")))
                    .put("a")
                    .flush();
        }

        assertThat(keysSeen).containsOnly("ROLE1");
        assertThat(function.calls()).map(OwnCredentialsTest::keyOf).containsOnly("ROLE1");
        assertThat(sources.stsCalls)
                .map(CredentialSources::formOf)
                .singleElement()
                .asString()
                .contains("WebIdentityToken=first", "RoleArn=" + ROLE + "pod");
        assertThat(sources.metadataCalls).isEmpty();
    }

    @Test
    void aRefusedWebIdentityGivesWayToNoOtherRoleAndIsRenewedFromItsRotatedFile() throws IOException {
        Path token = useWebIdentity();
        sources.stsRefuses = true;
        sources.life = Duration.ofSeconds(30);
        try (Server server = launch().with("--instance-role").start()) {
            TestFirehose hose = hose(server, "").put("a");
            assertThat(hose.tryFlush()).isNotEmpty();
            assertThat(server.log()).contains("AccessDenied");

            sources.stsRefuses = false;
            hose.flush();
            Files.writeString(token, "second");
            hose.put("b").flush();
        }

        assertThat(CredentialSources.formOf(sources.stsCalls.get(sources.stsCalls.size() - 1)))
                .contains("WebIdentityToken=second");
        assertThat(keysSeen.get(keysSeen.size() - 1)).startsWith("ROLE").isNotEqualTo(keysSeen.get(0));
        assertThat(sources.metadataCalls).isEmpty();
    }

    @Test
    void theInstancesRoleNeedsItsFlag() {
        TestFirehose hose;
        try (Server server = launch().start()) {
            hose = hose(server, "").put("a");
            assertThat(hose.tryFlush()).isNotEmpty();
            assertThat(server.log()).contains("--instance-role");
        }
        assertThat(sources.metadataCalls).isEmpty();

        try (Server server = launch().with("--instance-role").start()) {
            hose.via(Lakehouse.local(server)).flush();
        }
        assertThat(keysSeen).containsOnly("INSTANCE");
    }

    @Test
    @Tag("slow")
    void aProfileAssumesItsRoleAsTheInstanceWithTheFlag() throws IOException {
        useProfiles("[default]\nrole_arn = " + ROLE + "writer\ncredential_source = Ec2InstanceMetadata");
        try (Server server = launch().with("--instance-role").start()) {
            hose(server, "").put("a").flush();
        }

        assertThat(sources.stsCalls).map(OwnCredentialsTest::keyOf).containsExactly("INSTANCE");
        assertThat(keysSeen).containsOnly("ROLE1");
    }

    @Test
    void aContainersRoleServesBesideAProfileOfSettings() throws IOException {
        useContainer();
        useProfiles("[default]\nregion = eu-west-1");

        runCommand();

        assertThat(keysSeen).containsOnly("CONTAINER");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            source_profile = keys                                                       | BASE
            source_profile = first; aws_access_key_id = OWN; aws_secret_access_key = s  | OWN
            credential_source = EcsContainer                                            | CONTAINER
            web_identity_token_file = TOKEN_FILE                                        | none
            """)
    void aProfileAssumesRolesInAChain(String source, String firstCaller) throws IOException {
        useContainer();
        variables.put("AWS_PROFILE", "second");
        useProfiles("""
                [profile keys]
                aws_access_key_id = BASE
                aws_secret_access_key = secret
                [profile first]
                role_arn = %1$sfirst
                %2$s
                [profile second]
                role_arn = %1$ssecond
                source_profile = first
                external_id = agreed
                duration_seconds = 900
                region = eu-west-1
                """.formatted(
                        ROLE,
                        source.replace("; ", "\n")
                                .replace(
                                        "TOKEN_FILE",
                                        directory.resolve("pod-token").toString()))
                .replace("\n", "\r\n"));

        runCommand();

        assertThat(sources.stsCalls).map(OwnCredentialsTest::keyOf).containsExactly(firstCaller, "ROLE1");
        assertThat(CredentialSources.formOf(sources.stsCalls.get(1)))
                .contains(ROLE + "second", "ExternalId=agreed", "DurationSeconds=900");
        assertThat(sources.stsCalls.get(1).header("Authorization")).contains("/eu-west-1/sts/");
        assertThat(keysSeen).containsOnly("ROLE2");
        assertThat(sources.metadataCalls).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            credential_source = Ec2InstanceMetadata | needs --instance-role
            source_profile = outer                  | form a cycle
            region = eu-west-1                      | needs a source_profile
            """)
    void aProfileThatCannotBeUsedIsNamed(String source, String reason) throws IOException {
        variables.put("AWS_PROFILE", "outer");
        useProfiles(
                "[profile outer]\nrole_arn = %1$souter\nsource_profile = inner\n[profile inner]\nrole_arn = %1$sinner\n%2$s"
                        .formatted(ROLE, source));

        assertThat(runCommand().refusal(2)).contains(reason);
        assertThat(sources.metadataCalls).isEmpty();
    }

    @Test
    void whatAFailingSourceHasSaidIsNotQuoted() throws IOException {
        variables.put("AWS_PROFILE", "default");
        useProfiles("[default]\ncredential_process = echo hidden >&2; exit 1");

        assertThat(runCommand().refusal(2)).contains("the profile 'default'").doesNotContain("hidden");
    }

    @Test
    void aCommandSignsWithADummyIfOnlyTheDefaultProfileFails() throws IOException {
        useProfiles("[default]\nsso_role_name = reader");

        runCommand();

        assertThat(keysSeen).containsOnly("anonymous");
        assertThat(sources.metadataCalls).isEmpty();
    }

    @Test
    void mskWithIamDoesNotAskTheInstanceForARegion() throws IOException {
        Path properties = Files.writeString(directory.resolve("kafka.properties"), "sasl.mechanism=AWS_MSK_IAM");

        assertThat(launch().with("--kafka", URI.create(service).getAuthority())
                        .with("--kafka-properties", properties)
                        .refusal()
                        .refusal(1))
                .contains("set AWS_REGION");
        assertThat(sources.metadataCalls).isEmpty();
    }

    private Path useWebIdentity() throws IOException {
        Path token = Files.writeString(directory.resolve("token"), "first");
        variables.put("AWS_WEB_IDENTITY_TOKEN_FILE", token.toString());
        variables.put("AWS_ROLE_ARN", ROLE + "pod");
        return token;
    }

    private void useContainer() throws IOException {
        variables.put("AWS_CONTAINER_CREDENTIALS_FULL_URI", sources.agent());
        variables.put(
                "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
                Files.writeString(directory.resolve("pod-token"), "of-the-pod").toString());
    }

    private void useProfiles(String text) throws IOException {
        variables.put(
                "AWS_CONFIG_FILE",
                Files.writeString(directory.resolve("config"), text).toString());
    }

    private Launch launch() {
        return Launch.on(directory.resolve("data"))
                .through(Stream.concat(
                                Stream.of("env"), variables.entrySet().stream().map(Object::toString))
                        .toList())
                .with("--s3-endpoint", StubServer.address());
    }

    private TestFirehose hose(Server server, String members) {
        return TestFirehose.toS3(Lakehouse.local(server), "BucketARN: 'arn:aws:s3:::" + bucket + "'" + members);
    }

    /** The stand-in is no Kinesis, so the command fails after its first call. */
    private Program.Outcome runCommand() {
        return new Cli(URI.create(service), variables).run("tail", "orders");
    }

    private static String keyOf(StubServer.Call call) {
        String signature = call.header("Authorization");
        return signature == null ? "none" : signature.replaceFirst(".*Credential=(\\w+)/.*", "$1");
    }
}
