package dev.millrace.glue.registry;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ProtobufRulesTest {
    private static final String PROTO3 = "syntax = 'proto3'; ";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2 | required int32 a = 1;     | required int32 a = 1; optional int32 b = 2; | true  | true
            2 | required int32 a = 1;     | required int32 a = 1; required int32 b = 2; | false | true
            2 | required int32 a = 1;     | optional int32 a = 1;                       | true  | false
            3 | int32 a = 1;              | int32 renamed = 1;                          | true  | true
            3 | int32 a = 1; bool b = 2;  | int32 a = 1; reserved 2;                    | true  | true
            3 | int32 a = 1;              | uint64 a = 1;                               | true  | true
            3 | int32 a = 1;              | Kind a = 1;                                 | true  | true
            3 | int32 a = 1;              | sint32 a = 1;                               | false | false
            3 | int32 a = 1;              | string a = 1;                               | false | false
            3 | float a = 1;              | double a = 1;                               | false | false
            3 | fixed32 a = 1;            | sfixed32 a = 1;                             | true  | true
            3 | string a = 1;             | repeated bytes a = 1;                       | true  | true
            3 | int32 a = 1;              | repeated int32 a = 1;                       | true  | false
            3 | Part a = 1;               | repeated .shop.Part a = 1;                  | true  | true
            3 | Part a = 1;               | Order a = 1;                                | false | false
            3 | map<string, int32> a = 1; | map<string, int64> a = 1;                   | true  | true
            3 | map<string, int32> a = 1; | map<string, Part> a = 1;                    | false | false
            3 | int32 a = 1;              | oneof o {int32 a = 1; int32 b = 2;}         | true  | true
            3 | int32 a = 1; bool b = 2;  | oneof o {int32 a = 1; bool b = 2;}          | false | true
            3 | int32 a = 1;              | message Inner {} Inner b = 2;               | true  | false
            3 | message I {int32 a = 1;}  | message I {string a = 1;}                   | false | false
            """)
    void aChangeOfAMessageIsJudgedInEachDirection(
            int syntax, String before, String after, boolean backward, boolean forward) {
        String file = "syntax = 'proto%d'; package shop; enum Kind {NONE = 0;} message Part {} message Order {%s}";

        assertJudged(file.formatted(syntax, before), file.formatted(syntax, after), backward, forward);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            service S {rpc Get (A) returns (A);} | service S {rpc Get (A) returns (A); rpc Put (A) returns (A);} | true  | false
            service S {rpc Get (A) returns (A);} | service S {rpc Get (A) returns (stream A);}                   | false | false
            package one;                         | package two;                                                  | false | false
            enum E {X = 0;}                      | enum E {X = 0; Y = 1;}                                        | true  | true
            """)
    void aChangeOfTheFileIsJudgedInEachDirection(String before, String after, boolean backward, boolean forward) {
        assertJudged(PROTO3 + before + " message A {}", PROTO3 + after + " message A {}", backward, forward);
    }

    @Test
    void aFileAsAnEditorSavesItMayImportWhatGluesSerializerHas() {
        String file = """
                syntax = "proto3"; // %s
                import "google/protobuf/timestamp.proto";
                import "google/type/money.proto";
                import "google/type/month.proto";
                import "metadata/metadata.proto";
                option java_package = "%1$s";
                /* It's %1$s */
                message A {
                  google.protobuf.Timestamp at = 1;
                  google.type.Money price = 2 [(metadata.metadata_key) = "k"];
                  optional google.type.Month month = 3;
                }
                """.formatted("{".repeat(200));

        assertJudged(file, Character.toString(0xFEFF) + file.replace("\n", "\r\n"), true, true);
    }

    @Test
    void theLargestDefinitionIsJudged() {
        String file = IntStream.range(0, 5000)
                .mapToObj(index -> "message M%d {M%d a = 1;}".formatted(index, (index + 1) % 5000))
                .collect(joining("\n", PROTO3 + "package " + "a.".repeat(240) + "a;", ""));

        assertJudged(file, file + "message More {}", true, false);
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments("message A {\nint32 a = ;}", "schema.proto:2"),
                arguments("message A {Absent a = 1;}", "unable to resolve Absent"),
                arguments("message A {int32 a = 1; int32 b = 1;}", "share tag 1"),
                arguments("message A {reserved 1; int32 a = 1;}", "reserved"),
                arguments("message A {required int32 a = 1;}", "required"),
                arguments("message A {} message A {}", "already defined"),
                arguments("message A {extensions 5 to 9;}", "no extensions"),
                arguments("message A {group G = 1 {}}", "group"),
                arguments("import '../../pom.xml';", "imports ../../pom.xml, which is not among"),
                arguments("message A {".repeat(10_000), "deeper than 100"),
                arguments("option a = " + "[".repeat(100_000), "deeper than 100"),
                arguments("message A {" + "map<a,".repeat(20_000), "deeper than 100"),
                arguments("package " + "a".repeat(300) + "; message " + "A".repeat(300) + " {}", "longer than 512"),
                arguments("option java_package" + ".b".repeat(80_000) + " = 1;", "longer than 512"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("mistakes")
    void aMistakeIsNamed(String definition, String complaint) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ProtobufFile.parse(PROTO3 + definition))
                .withMessageContaining(complaint);
    }

    private static void assertJudged(String before, String after, boolean backward, boolean forward) {
        assertThat(List.of(ProtobufRules.canRead(after, before), ProtobufRules.canRead(before, after)))
                .containsExactly(backward, forward);
    }
}
