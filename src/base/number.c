#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_INPUT_BYTES = GC_NUMBER_BYTES - 4 };

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
enum { EXACT_POWERS = sizeof powers_of_ten / sizeof powers_of_ten[0] };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t copy_digits(const char **from, char **to)
{
    size_t count = 0;
    for (; is_digit(**from); count++)
        *(*to)++ = *(*from)++;
    return count;
}

/* Size of the thousands separator at `text`, or 0. */
static size_t separator_size(const char *text, char mark)
{
    static const char *const spaces_and_apostrophes[] = {" ",      "'",      "\u00a0",
                                                         "\u202f", "\u2009", "\u2019"};
    if (*text == '\0' || *text == mark)
        return 0;
    if (*text == '.' || *text == ',')
        return 1;
    for (size_t i = 0; i < sizeof spaces_and_apostrophes / sizeof(char *); i++) {
        const size_t size = strlen(spaces_and_apostrophes[i]);
        if (strncmp(text, spaces_and_apostrophes[i], size) == 0)
            return size;
    }
    return 0;
}

/* Groups have three digits; all but the last may have two, as in India. */
static bool copy_whole_part(const char **from, char **to, char mark)
{
    const bool leading_zero = **from == '0';
    while (**from == '0' && is_digit((*from)[1]))
        (*from)++;
    size_t group = copy_digits(from, to);
    size_t separator = separator_size(*from, mark);
    if (!separator)
        return true;
    if (leading_zero || group < 1 || group > 3)
        return false;
    const char first_separator = **from;
    while (separator && **from == first_separator) {
        *from += separator;
        group = copy_digits(from, to);
        if (group != 2 && group != 3)
            return false;
        separator = separator_size(*from, mark);
    }
    return group == 3;
}

static bool copy_exponent(const char **from, char **to)
{
    if (**from != 'e' && **from != 'E')
        return true;
    *(*to)++ = *(*from)++;
    if (**from == '+' || **from == '-')
        *(*to)++ = *(*from)++;
    return copy_digits(from, to) > 0;
}

bool gc_number_normalize(const char *text, char mark, gc_number_text *plain)
{
    static const char minus_sign[] = "\u2212";
    if (strlen(text) > LONGEST_INPUT_BYTES)
        return false;
    char *out = plain->text;
    if (*text == '-' || strncmp(text, minus_sign, sizeof minus_sign - 1) == 0) {
        text += *text == '-' ? 1 : sizeof minus_sign - 1;
        *out++ = '-';
    } else if (*text == '+') {
        text++;
    }
    if (*text == mark && is_digit(text[1]))
        *out++ = '0';
    else if (!is_digit(*text) || !copy_whole_part(&text, &out, mark))
        return false;
    if (*text == mark) {
        if (is_digit(*++text))
            *out++ = '.';
        copy_digits(&text, &out);
    }
    const bool valid = copy_exponent(&text, &out) && *text == '\0';
    *out = '\0';
    return valid;
}

bool gc_number_parse(const char *text, double *value)
{
    /* strtod would also take spaces, hexadecimal, nan and inf. */
    const size_t size = strspn(text, "0123456789+-.eE");
    if (!size || text[size] || size >= GC_NUMBER_BYTES)
        return false;
    char *end;
    *value = strtod_l(text, &end, gc_plain_locale());
    return !*end && isfinite(*value);
}

locale_t gc_plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

bool gc_number_is_whole(double value)
{
    return fabs(value) <= GC_LARGEST_EXACT_WHOLE && (double)(int64_t)value == value;
}

enum { MOST_WHOLE_DIGITS = 19 };

/* Writes units / 10^decimals from its last digit backwards, and returns its size. */
static size_t write_scaled(char *out, bool negative, uint64_t units, int decimals)
{
    int count = decimals + 1;
    while (count < MOST_WHOLE_DIGITS && count > 0 && units >= (uint64_t)powers_of_ten[count])
        count++;
    const bool has_sign = negative && units;
    const size_t size = (size_t)count + has_sign + (decimals > 0);
    char *at = out + size;
    *at = '\0';
    for (int i = 0; i < decimals; i++, units /= 10)
        *--at = (char)('0' + units % 10);
    if (decimals > 0)
        *--at = '.';
    for (; at > out + has_sign; units /= 10)
        *--at = (char)('0' + units % 10);
    if (has_sign)
        *out = '-';
    return size;
}

size_t gc_number_write_whole(char *out, int64_t value)
{
    return write_scaled(out, value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0);
}

gc_number_text gc_number_format_whole(int64_t value)
{
    gc_number_text number;
    gc_number_write_whole(number.text, value);
    return number;
}

static double power_of_ten(int exponent)
{
    return exponent >= 0 && exponent < EXACT_POWERS ? powers_of_ten[exponent] : pow(10, exponent);
}

static gc_number_text format_extreme(double value, int digits)
{
    gc_number_text number;
    if (!isfinite(value) || (fabs(value) >= 1 && fabs(value) < 1e40)) {
        snprintf(number.text, sizeof number.text, "%.0f", value);
        return number;
    }
    snprintf(number.text, sizeof number.text, "%.*g", digits, value);
    char *mark = strchr(number.text, ',');
    if (mark)
        *mark = '.';
    return number;
}

gc_number_text gc_number_format_fixed(double value, int decimals)
{
    const double scaled = fabs(value) * power_of_ten(decimals);
    if (!(scaled < 1e18))
        return format_extreme(value, 15);
    gc_number_text number;
    write_scaled(number.text, value < 0, (uint64_t)round(scaled), decimals);
    return number;
}

size_t gc_number_write(char *out, double value, int digits)
{
    if (gc_number_is_whole(value))
        return gc_number_write_whole(out, (int64_t)value);
    const double magnitude = fabs(value);
    if (!(magnitude >= 1e-30 && magnitude < 1e18))
        return (size_t)(stpcpy(out, format_extreme(value, digits).text) - out);
    int whole_digits = magnitude < 1 ? (int)floor(log10(magnitude)) + 1 : 1;
    while (whole_digits > 0 && magnitude >= powers_of_ten[whole_digits])
        whole_digits++;
    int decimals = digits > whole_digits ? digits - whole_digits : 0;
    uint64_t units = (uint64_t)round(magnitude * power_of_ten(decimals));
    for (; decimals > 0 && units % 10 == 0; decimals--)
        units /= 10;
    return write_scaled(out, value < 0, units, decimals);
}

gc_number_text gc_number_format(double value, int digits)
{
    gc_number_text number;
    gc_number_write(number.text, value, digits);
    return number;
}

gc_number_text gc_number_format_exact(double value)
{
    gc_number_text number = {"nan"};
    if (gc_number_is_whole(value) || isinf(value)) {
        snprintf(number.text, sizeof number.text, "%.0f", value);
        return number;
    }
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        if (strtod(number.text, NULL) == value)
            break;
    }
    return number;
}
