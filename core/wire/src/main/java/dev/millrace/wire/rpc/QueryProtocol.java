package dev.millrace.wire.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Guard;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletionStage;

/**
 * AWS's query protocol: a form in, and XML out. An operation's decoder sees the form as one flat structure of strings,
 * under names such as {@code MetricData.member.1.Value}.
 */
public final class QueryProtocol implements HttpHandler {
    private static final String FORM = "application/x-www-form-urlencoded";
    private static final int MAX_PARAMETERS = 40_000;

    private final Map<String, Api> apisByVersion = new HashMap<>();
    private final Map<String, OperationDispatcher> dispatchers = new HashMap<>();

    /** A service, which a request names only by the version of its API. */
    public record Api(String version, String xmlNamespace, Service service) {}

    public QueryProtocol(List<Api> apis, Guard guard) {
        for (Api api : apis) {
            apisByVersion.put(api.version(), api);
            OperationDispatcher.allOf(api.service(), guard, ErrorDialect.QUERY)
                    .forEach(dispatcher -> dispatchers.put(
                            api.version() + dispatcher.operation().name(), dispatcher));
        }
    }

    /** Decides by the head alone, since a request may be refused before its body has come. */
    public static boolean recognizes(Request request) {
        String uri = request.uri();
        String type = request.header(HttpHeaderNames.CONTENT_TYPE);
        return uri.equals("/")
                ? type != null && type.startsWith(FORM)
                : uri.startsWith("/?") && uri.contains("Action=");
    }

    @Override
    public CompletionStage<Response> handle(Request request) {
        try {
            return dispatch(request, parametersOf(request));
        } catch (AwsException e) {
            return completedFuture(refuse(request, e));
        }
    }

    private CompletionStage<Response> dispatch(Request request, Map<String, List<String>> parameters) {
        String action = required(parameters, "Action");
        String version = required(parameters, "Version");
        Api api = apisByVersion.get(version);
        if (api == null) {
            throw AwsException.client(
                    "InvalidAction", "This server has no operation " + action + " of version " + version + ".");
        }
        OperationDispatcher dispatcher = dispatchers.get(version + action);
        if (dispatcher == null) {
            throw api.service().refusalOf(action);
        }
        CompletionStage<Response> answer;
        try {
            Call call = new Call(
                    request,
                    Encoding.JSON,
                    dispatcher.identify(request),
                    action,
                    result -> reply(request, api, action, result));
            answer = dispatcher.dispatch(call, Encoding.JSON, asDocument(parameters));
        } catch (RuntimeException e) {
            answer = failedFuture(e);
        }
        return answer.exceptionally(failure -> refuse(request, dispatcher.asAwsError(failure)));
    }

    private static Map<String, List<String>> parametersOf(Request request) {
        String form = request.uri().startsWith("/?")
                ? request.uri().substring(2)
                : RequestDecompressor.requireSmall(RequestDecompressor.of(request))
                        .toString(UTF_8);
        // Netty's decoder silently drops the parameters beyond its own limit.
        if (form.chars().filter(character -> character == '&').count() >= MAX_PARAMETERS) {
            throw AwsException.client("MalformedQueryString", "A form has at most " + MAX_PARAMETERS + " parameters.");
        }
        try {
            return new QueryStringDecoder(form, UTF_8, false, MAX_PARAMETERS, true).parameters();
        } catch (IllegalArgumentException e) {
            throw AwsException.client("MalformedQueryString", "The form has a bad escape sequence.");
        }
    }

    private static String required(Map<String, List<String>> parameters, String name) {
        List<String> values = parameters.get(name);
        if (values == null) {
            throw AwsException.client(
                    "MissingParameter",
                    "A call has an X-Amz-Target header, or is a form with the parameter " + name + ".");
        }
        return values.get(0);
    }

    private static ByteBuf asDocument(Map<String, List<String>> parameters) {
        ByteArrayOutputStream json = new ByteArrayOutputStream();
        Encoding.JSON.encode(json, out -> {
            for (Map.Entry<String, List<String>> parameter : parameters.entrySet()) {
                out.name(parameter.getKey()).writeString(parameter.getValue().get(0));
            }
        });
        return Unpooled.wrappedBuffer(json.toByteArray());
    }

    private static Response reply(Request request, Api api, String action, Members result) {
        String id = UUID.randomUUID().toString();
        return respond(request, 200, id, new QueryXml(action + "Response", api.xmlNamespace(), out -> {
            out.name(action + "Result").beginStructure();
            result.writeTo(out);
            out.endStructure();
            out.name("ResponseMetadata").beginStructure();
            out.name("RequestId").writeString(id);
            out.endStructure();
        }));
    }

    @Override
    public Response refuse(Request request, AwsException error) {
        String id = UUID.randomUUID().toString();
        return respond(request, error.status(), id, new QueryXml("ErrorResponse", "", out -> {
            out.name("Error").beginStructure();
            out.name("Type").writeString(error.status() < 500 ? "Sender" : "Receiver");
            out.name("Code").writeString(error.type());
            out.name("Message").writeUtf8(UTF_8.encode(error.getMessage()));
            out.endStructure();
            out.name("RequestId").writeString(id);
        }));
    }

    private static Response respond(Request request, int status, String id, QueryXml document) {
        return request.respond(status, "text/xml", document::writeTo).with(RequestIds.REQUEST_ID, id);
    }
}
