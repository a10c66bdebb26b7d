package dev.millrace.wire.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.base.json.Jackson;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Members;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.util.regex.Pattern;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** A reply of the query protocol. It goes through JSON, so that a handler writes its members in one way only. */
record QueryXml(String root, String namespace, Members members) {
    private static final Pattern NOT_IN_XML = Pattern.compile("[\\x00-\\x1f\\p{Cs}\\x{fffe}\\x{ffff}]");

    void writeTo(OutputStream body) {
        ByteArrayOutputStream json = new ByteArrayOutputStream();
        Encoding.JSON.encode(json, members);
        try (JsonParser in = Jackson.FACTORY.createParser(json.toByteArray())) {
            XMLStreamWriter out =
                    XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(new OutputStreamWriter(body, UTF_8));
            out.writeStartElement(root);
            if (!namespace.isEmpty()) {
                out.writeDefaultNamespace(namespace);
            }
            in.nextToken();
            copyValue(in, out);
            out.writeEndElement();
            out.flush();
        } catch (IOException | XMLStreamException e) {
            throw new IllegalStateException("Cannot write " + root, e);
        }
    }

    private static void copyValue(JsonParser in, XMLStreamWriter out) throws IOException, XMLStreamException {
        if (in.currentToken().isScalarValue()) {
            out.writeCharacters(NOT_IN_XML.matcher(in.getText()).replaceAll("?"));
            return;
        }
        while (!in.nextToken().isStructEnd()) {
            if (in.hasToken(JsonToken.FIELD_NAME)) {
                out.writeStartElement(in.currentName());
                in.nextToken();
            } else {
                out.writeStartElement("member");
            }
            copyValue(in, out);
            out.writeEndElement();
        }
    }
}
