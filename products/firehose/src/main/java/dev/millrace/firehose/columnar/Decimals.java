package dev.millrace.firehose.columnar;

import java.math.BigDecimal;
import java.math.RoundingMode;

/** Fits numbers of any exponent to a precision, in time that follows their digits. */
final class Decimals {
    private Decimals() {}

    /** Rounds half up, and throws ArithmeticException if the whole part has too many digits. */
    static BigDecimal rounded(BigDecimal number, int precision, int scale) {
        long wholeDigits = (long) number.precision() - number.scale();
        if (number.signum() == 0 || wholeDigits < -scale - 1) {
            return BigDecimal.valueOf(0, scale);
        }
        BigDecimal rounded = wholeDigits > precision ? number : number.setScale(scale, RoundingMode.HALF_UP);
        if (wholeDigits > precision || rounded.precision() > precision) {
            throw new ArithmeticException();
        }
        return rounded;
    }
}
