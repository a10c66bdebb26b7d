package dev.millrace.server.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.access.Access;
import dev.millrace.access.Audit;
import dev.millrace.access.Identities;
import dev.millrace.base.FileWatch;
import dev.millrace.base.Scope;
import dev.millrace.cli.options.ConfigErrors;
import dev.millrace.cli.options.YamlFile;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Credential;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IdentityFileTest {
    private static final String USER =
            "accessKeyId: K, secretAccessKey: s, principal: 'arn:aws:iam::111111111111:user/u'";
    private static final String POLICY =
            "{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", \"Action\": \"kinesis:Put*\", \"Resource\": \"*\"}]}";

    @TempDir
    private Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "credentials:\n  - accessKeyId: K\n    secretAccessKey: 007\n    principal: arn:aws:iam::111111111111:user/u\n    policies:\n      - Version: 2012-10-17\n        Statement:\n          - {Effect: Allow, Action: 'kinesis:Put*', Resource: '*'}\n",
                "\uFEFFCredentials:\r\n\r\n- access_key_id: ' K '\r\n  Secret-Access-Key: \"007\"\r\n  PRINCIPAL: arn:aws:iam::111111111111:user/u  \r\n  policies: [policy.json] # saved by Notepad\r\n",
                "roles: [{arn: 'arn:aws:iam::111111111111:role/r', policies: [policy.json]}]\ncredentials: [{accessKeyId: K, secretAccessKey: 007, principal: 'arn:aws:iam::111111111111:role/r'}]"
            })
    void aFileAsPeopleSaveItMeansTheSame(String text) throws IOException {
        Files.writeString(directory.resolve("policy.json"), "\uFEFF" + POLICY.replace(", ", ",\r\n") + "\r\n\r\n");
        Access access = new Access(new Audit(line -> {}, InstantSource.system()), InstantSource.system());

        Identities identities = read(text);
        access.define(identities);

        Credential credential = identities.users().get("K").credential();
        Caller caller = new Caller(new Scope("111111111111", "us-east-1"), credential.principal(), "K", null, true);
        assertThat(credential.secret()).isEqualTo("007");
        assertThat(identities.operatorAccount()).isEqualTo("111111111111");
        assertThat(Stream.of("kinesis:PutRecord", "kinesis:GetRecords")
                        .filter(action -> access.allows(caller, Permission.on(action, "*", "111111111111"))))
                .containsExactly("kinesis:PutRecord");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        credentials: [{accessKeyId: K}]                           | needs 'principal'
        credentials: [{USER}, {USER}]                             | the access key K is defined twice
        credentials: [{USER, polices: []}]                        | unknown key 'polices'
        credentials: [{USER, expiration: 01/02/2030}]             | must be a time with its zone
        credentials: [{USER, policies: [absent.json]}]            | absent.json does not exist
        credentials: [{USER, policies: [{Statement: [{Effect: Allow, Action: '*'}]}]}] | Resource
        credentials: [{USER, policies: [{Statement: [{Effect: Allow, Action: '*', Resource: '*', Condition: {Bool: {'aws:MultiFactorAuthPresent': true}}}]}]}] | aws:MultiFactorAuthPresent
        credentials: [{accessKeyId: K, secretAccessKey: s, principal: producer}] | the ARN of a user
        roles: [{arn: 'arn:aws:iam::111111111111:user/u'}]        | the ARN of a role
        """)
    void aMistakeIsNamedWithItsLine(String text, String message) {
        assertThatThrownBy(() -> read("# Users\n" + text.replace("USER", USER)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("line 2", message);
    }

    private Identities read(String text) throws IOException {
        ConfigErrors errors = new ConfigErrors();
        YamlFile yaml = new YamlFile(Files.writeString(directory.resolve("millrace.yaml"), text), null, errors);
        Identities identities = new IdentityFile(new FileWatch()).read(ConfigFile.read(yaml, List.of()), null);
        errors.throwIfAny();
        return identities;
    }
}
