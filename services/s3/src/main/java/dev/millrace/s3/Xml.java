package dev.millrace.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.wire.http.ReplyBody;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.StringReader;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import javax.xml.stream.XMLStreamWriter;
import org.jspecify.annotations.Nullable;

/** Writes and reads S3's documents. */
final class Xml {
    static final String CONTENT_TYPE = "application/xml";
    static final String DECLARATION = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";
    static final String ERROR = "Error";

    private static final String NAMESPACE = "http://s3.amazonaws.com/doc/2006-03-01/";
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final Pattern NOT_IN_XML = Pattern.compile("[\\x00-\\x1f\\p{Cs}\\x{fffe}\\x{ffff}]");
    private static final int MAX_ENTRIES = 10_000;
    private static final int MAX_DEPTH = 4;

    private final XMLStreamWriter out;

    interface Content {
        void writeTo(Xml xml) throws XMLStreamException;
    }

    /** A request's document: its top-level text elements, and the text elements of each entry. */
    record Document(Map<String, String> fields, List<Map<String, String>> entries) {}

    private Xml(XMLStreamWriter out) {
        this.out = out;
    }

    static Response respond(Request request, int status, String root, Content content) {
        return request.respond(status, CONTENT_TYPE, body -> {
            writeText(body, DECLARATION);
            writeRoot(body, root, content);
        });
    }

    static void writeText(ReplyBody body, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        body.write(bytes, 0, bytes.length);
    }

    static void writeRoot(OutputStream body, String root, Content content) {
        try {
            XMLStreamWriter out =
                    XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(new OutputStreamWriter(body, UTF_8));
            out.writeStartElement(root);
            if (!root.startsWith(ERROR)) {
                out.writeDefaultNamespace(NAMESPACE);
            }
            content.writeTo(new Xml(out));
            out.writeEndDocument();
            out.flush();
        } catch (XMLStreamException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Gives the element that was just started an XML Schema type. */
    Xml ofType(String type) throws XMLStreamException {
        out.writeNamespace("xsi", XMLConstants.W3C_XML_SCHEMA_INSTANCE_NS_URI);
        out.writeAttribute("xsi", XMLConstants.W3C_XML_SCHEMA_INSTANCE_NS_URI, "type", type);
        return this;
    }

    /** Leaves the element out if the value is null. */
    Xml text(String name, @Nullable Object value) throws XMLStreamException {
        if (value != null) {
            String text = value instanceof Instant time ? TIME.format(time) : value.toString();
            element(name, xml -> out.writeCharacters(NOT_IN_XML.matcher(text).replaceAll("?")));
        }
        return this;
    }

    Xml element(String name, Content content) throws XMLStreamException {
        out.writeStartElement(name);
        content.writeTo(this);
        out.writeEndElement();
        return this;
    }

    /** Writes one element of this name for each item. */
    <T> Xml each(String name, Iterable<T> items, Function<T, Content> content) throws XMLStreamException {
        for (T item : items) {
            element(name, content.apply(item));
        }
        return this;
    }

    /** Reads a document whose root holds texts, and entries of one name that hold texts. */
    static Document read(byte[] bytes, String entryName) {
        try {
            XMLStreamReader in = atRoot(bytes);
            Document document = new Document(new HashMap<>(), new ArrayList<>());
            while (in.nextTag() == XMLStreamConstants.START_ELEMENT) {
                if (!in.getLocalName().equals(entryName)) {
                    document.fields().put(in.getLocalName(), in.getElementText());
                } else {
                    readEntry(in, document.entries());
                }
            }
            return document;
        } catch (XMLStreamException e) {
            throw S3Errors.malformedXml();
        }
    }

    /** Reads a document whose root holds texts and perhaps one list, and returns the texts of each entry of that list. */
    static List<Map<String, String>> readList(byte[] bytes, String listName) {
        try {
            XMLStreamReader in = atRoot(bytes);
            List<Map<String, String>> entries = new ArrayList<>();
            while (in.nextTag() == XMLStreamConstants.START_ELEMENT) {
                if (!in.getLocalName().equals(listName)) {
                    in.getElementText();
                    continue;
                }
                while (in.nextTag() == XMLStreamConstants.START_ELEMENT) {
                    readEntry(in, entries);
                }
            }
            return entries;
        } catch (XMLStreamException e) {
            throw S3Errors.malformedXml();
        }
    }

    private static XMLStreamReader atRoot(byte[] bytes) throws XMLStreamException {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty("jdk.xml.maxElementDepth", MAX_DEPTH);
        XMLStreamReader in = factory.createXMLStreamReader(new StringReader(new String(bytes, UTF_8)));
        in.nextTag();
        return in;
    }

    private static void readEntry(XMLStreamReader in, List<Map<String, String>> entries) throws XMLStreamException {
        if (entries.size() == MAX_ENTRIES) {
            throw S3Errors.malformedXml();
        }
        Map<String, String> texts = new HashMap<>();
        while (in.nextTag() == XMLStreamConstants.START_ELEMENT) {
            texts.put(in.getLocalName(), in.getElementText());
        }
        entries.add(texts);
    }
}
