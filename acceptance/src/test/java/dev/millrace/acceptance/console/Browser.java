package dev.millrace.acceptance.console;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Tools;
import java.util.List;
import java.util.Optional;
import org.openqa.selenium.By;
import org.openqa.selenium.StaleElementReferenceException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** A headless Chromium that can reach nothing but loopback. Its methods wait for what they look for. */
final class Browser implements AutoCloseable {
    private final ChromeDriver driver;

    Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Tools.require("chromium", "bin/chromium").toFile())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-dev-shm-usage",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--window-size=1400,1000");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(
                                Tools.require("chromium", "bin/chromedriver").toFile())
                        .build(),
                options);
    }

    /** Loads a page afresh, and forgets the console errors so far. */
    void open(String url) {
        driver.get("about:blank");
        consoleErrors();
        driver.get(url);
    }

    void open(Server server, String page) {
        open(server.endpoint() + "/_millrace/#/" + page);
    }

    String url() {
        return driver.getCurrentUrl();
    }

    /** Returns the text of each element, with its spaces made single. */
    List<String> texts(String selector) {
        return ((List<?>) run(
                        "return [...document.querySelectorAll(arguments[0])].map(one => one.innerText ?? one.textContent)",
                        selector))
                .stream()
                        .map(text -> text.toString().replaceAll("\\s+", " ").strip())
                        .toList();
    }

    /** Waits until one element has all of these in its text. */
    void awaitText(String selector, String... parts) {
        eventually()
                .untilAsserted(() -> assertThat(texts(selector))
                        .as(() -> selector + " in " + texts("body"))
                        .anySatisfy(text -> assertThat(text).contains(parts)));
    }

    WebElement find(String selector, String text) {
        return eventually()
                .ignoreException(StaleElementReferenceException.class)
                .until(
                        () -> driver.findElements(By.cssSelector(selector)).stream()
                                .filter(one -> one.getText().contains(text))
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
    }

    void click(String selector, String text) {
        find(selector, text).click();
    }

    void fill(String selector, String text) {
        WebElement field = find(selector, "");
        field.clear();
        field.sendKeys(text);
    }

    void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** Returns the script errors, failed requests and breaches of the page's policy since the last call. */
    List<String> consoleErrors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    @Override
    public void close() {
        driver.quit();
    }
}
