package dev.millrace.glue.registry;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.glue.model.DataFormat;

/** Schemas are written with single quotes. */
class JsonSchemaRulesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {}                                             | {'type': 'string'}
            {'type': 'number'}                             | {'type': 'integer'}
            {'type': ['string', 'null']}                   | {'type': 'string'}
            {'oneOf': [{'type': 'string'}, {'type': 'null'}]} | {'type': 'string'}
            {'type': ['string', 'null', 'array']}          | {'anyOf': [{'type': 'string'}, {'type': 'null'}]}
            {'enum': ['a', 'b']}                           | {'const': 'a'}
            {'type': 'string'}                             | {'enum': ['a']}
            {'maximum': 5}                                 | {'exclusiveMaximum': 5}
            {'minimum': 1}                                 | {'minimum': 2}
            {'multipleOf': 0.01}                           | {'multipleOf': 0.1}
            {'maxLength': 9}                               | {'maxLength': 8}
            {'type': 'string'}                             | {'type': 'string', 'pattern': 'a'}
            {'items': {'type': 'number'}}                  | {'items': {'type': 'integer'}, 'uniqueItems': true}
            {'required': ['a']}                            | {'required': ['a', 'b']}
            {'properties': {}}                             | {'properties': {'a': {'type': 'string'}}}
            {'properties': {'a': {'type': 'string'}}, 'additionalProperties': false} | {'additionalProperties': false}
            {'minLength': 1}                               | {'allOf': [{'minLength': 1}, {'maxLength': 2}]}
            {'items': {'$ref': '#'}, 'maxItems': 2}        | {'items': {'$ref': '#'}, 'maxItems': 1}
            {'$ref': '#/definitions/a', 'definitions': {'a': {'type': 'number'}}} | {'$ref': '#/definitions/a', 'definitions': {'a': {'type': 'integer'}}}
            """)
    void theWiderReadsTheNarrowerAndNotTheReverse(String wider, String narrower) {
        assertThat(List.of(
                        reads(wider, narrower), reads(narrower, wider), reads(wider, wider), reads(narrower, narrower)))
                .containsExactly(true, false, true, true);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'not': {'type': 'string'}}                           | {'not': {'type': 'number'}}
            {'pattern': 'a'}                                      | {'pattern': 'b'}
            {'oneOf': [{'type': 'number'}, {'type': 'integer'}]}  | {'type': 'integer'}
            {'oneOf': [{'type': 'number'}, {'type': 'integer'}]}  | {'anyOf': [{'type': 'integer'}]}
            """)
    void whatCannotBeShownIsIncompatible(String reader, String writer) {
        assertThat(reads(reader, writer)).isFalse();
        assertThat(reads(reader, reader)).isTrue();
    }

    private static boolean reads(String reader, String writer) {
        return SchemaDefinitions.canRead(DataFormat.JSON, reader.replace('\'', '"'), writer.replace('\'', '"'));
    }
}
