/* Non-negative floating-point numbers of L 64-bit limbs, rounded down.
 *
 * A number is L + 1 words: a signed exponent e, then a mantissa m in [1/2, 1), highest limb first.
 * It stands for m * 2^e. Zero is the number whose words are all 0.
 * docs/proofs/error-bounds.md proves the error of each operation, and limbs.py accounts for it.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t word;
typedef unsigned __int128 wide;

#define MOST_LIMBS 16
/* Sums and differences of a few such exponents fit in 64 bits. */
#define MOST_EXPONENT ((int64_t)1 << 60)
/* So many terms of a sum are added at once. */
#define CHUNK 16
#define NO_EXPONENT INT64_MIN
#define INLINE static inline __attribute__((always_inline))
#define EXPONENT(x) ((int64_t)(x)[0])
#define IS_ZERO(x) (!(x)[1])

/* The top L limbs of the product of two mantissas, without the partial products below them. */
INLINE void high_product(int L, word *product, const word *a, const word *b)
{
    wide column = 0;
    for (int i = 0; i < L; i++)
        column += (word)((wide)a[i] * b[L - 1 - i] >> 64);
    for (int s = L - 2; s >= 0; s--) {
        word carry = 0;
        for (int i = 0; i <= s; i++)
            carry += __builtin_add_overflow(column, (wide)a[i] * b[s - i], &column);
        product[s + 1] = (word)column;
        column = column >> 64 | (wide)carry << 64;
    }
    product[0] = (word)column;
}

/* sum += term / 2^shift, limb by limb. The carries wait in the high halves. Spoils the term. */
INLINE void add_shifted(int L, wide *sum, word *term, int64_t shift)
{
    if (shift >= 64 * L)
        return;
    for (; shift >= 64; shift -= 64) {
        for (int i = L - 1; i > 0; i--)
            term[i] = term[i - 1];
        term[0] = 0;
    }
    sum[0] += term[0] >> shift;
    for (int i = 1; i < L; i++)
        sum[i] += term[i] >> shift | term[i - 1] << 1 << (63 - shift);
}

INLINE void add_number(int L, wide *sum, const word *x, int64_t top)
{
    word term[MOST_LIMBS];
    if (IS_ZERO(x))
        return;
    for (int i = 0; i < L; i++)
        term[i] = x[i + 1];
    add_shifted(L, sum, term, top - EXPONENT(x));
}

INLINE int set_exponent(word *out, int64_t exponent)
{
    out[0] = (word)exponent;
    return exponent > MOST_EXPONENT || exponent < -MOST_EXPONENT;
}

/* out = sum * 2^top, for a sum of at least 1/4. Tells whether the exponent is out of range. */
INLINE int store(int L, word *out, const wide *sum, int64_t top)
{
    word limbs[MOST_LIMBS + 2];
    wide carry = 0;
    for (int i = L - 1; i >= 0; i--) {
        carry += sum[i];
        limbs[i + 1] = (word)carry;
        carry >>= 64;
    }
    limbs[0] = (word)carry;
    limbs[L + 1] = 0;
    /* The leading bit is one of the 62 lowest of the carry, or of the two highest after it. */
    int shift = __builtin_clzll(limbs[0] << 2 | limbs[1] >> 62);
    for (int i = 0; i <= L; i++)
        limbs[i] = limbs[i] << 2 | limbs[i + 1] >> 62;
    for (int i = 0; i < L; i++)
        out[i + 1] = limbs[i] << shift | limbs[i + 1] >> 1 >> (63 - shift);
    return set_exponent(out, top + 62 - shift);
}

/* out += the sum over k of weights[k] * rows[k][at]. No weight is zero. */
INLINE int dot(int L, word *out, int count, const word *const *weights, const word *const *rows,
               Py_ssize_t at)
{
    int64_t top = NO_EXPONENT;
    for (int k = 0; k < count; k++) {
        const word *x = rows[k] + at;
        int64_t exponent = IS_ZERO(x) ? NO_EXPONENT : EXPONENT(weights[k]) + EXPONENT(x);
        top = exponent > top ? exponent : top;
    }
    if (top == NO_EXPONENT)
        return 0;
    if (!IS_ZERO(out) && EXPONENT(out) > top)
        top = EXPONENT(out);
    wide sum[MOST_LIMBS];
    for (int i = 0; i < L; i++)
        sum[i] = 0;
    add_number(L, sum, out, top);
    for (int k = 0; k < count; k++) {
        const word *x = rows[k] + at;
        word term[MOST_LIMBS];
        if (IS_ZERO(x))
            continue;
        high_product(L, term, weights[k] + 1, x + 1);
        add_shifted(L, sum, term, top - EXPONENT(weights[k]) - EXPONENT(x));
    }
    return store(L, out, sum, top);
}

INLINE int add(int L, word *out, const word *a, const word *b)
{
    if (IS_ZERO(a) || IS_ZERO(b)) {
        memcpy(out, IS_ZERO(a) ? b : a, (L + 1) * sizeof(word));
        return 0;
    }
    int64_t top = EXPONENT(a) > EXPONENT(b) ? EXPONENT(a) : EXPONENT(b);
    wide sum[MOST_LIMBS];
    for (int i = 0; i < L; i++)
        sum[i] = 0;
    add_number(L, sum, a, top);
    add_number(L, sum, b, top);
    return store(L, out, sum, top);
}

/* Long division of 2^(128 L - 1) - 1 by the mantissa (Knuth, TAOCP 4.3.1, Algorithm D). */
INLINE int invert(int L, word *out, const word *x)
{
    const word *divisor = x + 1;
    word rest[2 * MOST_LIMBS];
    memset(rest, 0xff, 2 * L * sizeof(word));
    rest[0] >>= 1;
    for (int j = 0; j < L; j++) {
        word *r = rest + j, borrow = 0;
        word digit = r[0] >= divisor[0] ? UINT64_MAX : ((wide)r[0] << 64 | r[1]) / divisor[0];
        for (int i = L - 1; i >= 0; i--) {
            wide part = (wide)digit * divisor[i] + borrow;
            borrow = (word)(part >> 64) + (r[i + 1] < (word)part);
            r[i + 1] -= (word)part;
        }
        /* The digit is never too small. While it is too large, the top word is negative. */
        for (r[0] -= borrow; r[0]; digit--) {
            wide carry = 0;
            for (int i = L - 1; i >= 0; i--) {
                carry += (wide)r[i + 1] + divisor[i];
                r[i + 1] = (word)carry;
                carry >>= 64;
            }
            r[0] += (word)carry;
        }
        out[j + 1] = digit;
    }
    return set_exponent(out, 1 - EXPONENT(x));
}

enum { SUM, PRODUCT, INVERSE, VACANCY };
enum { FINE, OUT_OF_RANGE, BAD_SHAPE };

/* `out` starts as zeros. */
INLINE int each(int L, int operation, Py_ssize_t count, word *out, const word *a, const word *b)
{
    int status = FINE;
    for (; count--; out += L + 1, a += L + 1, b += L + 1) {
        if (operation == SUM)
            status |= add(L, out, a, b);
        else if (operation == PRODUCT && !IS_ZERO(a))
            status |= dot(L, out, 1, &a, &b, 0);
        else if (operation == INVERSE && !IS_ZERO(a))
            status |= invert(L, out, a);
        else if (operation == VACANCY && IS_ZERO(a))
            out[0] = 1, out[1] = (word)1 << 63;
    }
    return status;
}

/* A sparse matrix in compressed rows, times a dense one, added to some columns of a table. */
typedef struct {
    word *table;
    const word *weights, *matrix;
    const int64_t *starts, *columns, *places;
    Py_ssize_t table_width, offset, width, used, first, last;
    size_t entries, weight_count, height;
} Job;

INLINE int multiply_rows(int L, const Job *job)
{
    const Py_ssize_t end = job->used * (L + 1);
    for (Py_ssize_t row = job->first; row < job->last; row++) {
        word *out = job->table + (row * job->table_width + job->offset) * (L + 1);
        size_t k = job->starts[row], stop = job->starts[row + 1];
        if (stop > job->entries)
            return BAD_SHAPE;
        while (k < stop) {
            const word *weights[CHUNK], *rows[CHUNK];
            int count = 0, status = FINE;
            for (; k < stop && count < CHUNK; k++) {
                size_t place = job->places ? job->places[k] : 0, column = job->columns[k];
                if (place >= job->weight_count || column >= job->height)
                    return BAD_SHAPE;
                weights[count] = job->weights + place * (L + 1);
                rows[count] = job->matrix + column * job->width * (L + 1);
                count += !IS_ZERO(weights[count]);
            }
            for (Py_ssize_t at = 0; count && at < end; at += L + 1)
                status |= dot(L, out + at, count, weights, rows, at);
            if (status)
                return status;
        }
    }
    return FINE;
}

/* With L a constant, the compiler unrolls the loops over limbs and keeps them in registers. */
#define BY_LIMBS(function, L, ...)                                                                 \
    (L == 1   ? function(1, __VA_ARGS__)                                                           \
     : L == 2 ? function(2, __VA_ARGS__)                                                           \
     : L == 3 ? function(3, __VA_ARGS__)                                                           \
     : L == 4 ? function(4, __VA_ARGS__)                                                           \
     : L == 5 ? function(5, __VA_ARGS__)                                                           \
     : L == 6 ? function(6, __VA_ARGS__)                                                           \
              : function(L, __VA_ARGS__))

/* The number of items of so many words in a buffer, or -1 if it does not hold such items. */
static Py_ssize_t items(const Py_buffer *buffer, Py_ssize_t words)
{
    Py_ssize_t size = words * sizeof(word);
    int is_aligned = !buffer->len || (uintptr_t)buffer->buf % sizeof(word) == 0;
    return is_aligned && buffer->len % size == 0 ? buffer->len / size : -1;
}

static Py_ssize_t numbers(const Py_buffer *buffer, int L)
{
    return 1 <= L && L <= MOST_LIMBS ? items(buffer, L + 1) : -1;
}

/* Releases the buffers, and gives None or raises the error of the status. */
static PyObject *finish(int status, Py_buffer *buffers, int count)
{
    while (count--)
        PyBuffer_Release(buffers + count);
    if (status == OUT_OF_RANGE)
        return PyErr_Format(PyExc_OverflowError, "an exponent is out of range");
    if (status == BAD_SHAPE)
        return PyErr_Format(PyExc_ValueError, "the arrays do not fit together");
    Py_RETURN_NONE;
}

static PyObject *entrywise(PyObject *self, PyObject *args)
{
    int L, operation, status = BAD_SHAPE;
    Py_buffer b[3];
    if (!PyArg_ParseTuple(args, "iiw*y*y*", &L, &operation, b, b + 1, b + 2))
        return NULL;
    Py_ssize_t count = numbers(b, L);
    if (count >= 0 && numbers(b + 1, L) == count && numbers(b + 2, L) == count)
        status = BY_LIMBS(each, L, operation, count, b[0].buf, b[1].buf, b[2].buf);
    return finish(status, b, 3);
}

static PyObject *accumulate(PyObject *self, PyObject *args)
{
    int L, status = BAD_SHAPE;
    Py_buffer b[6];
    Job job;
    if (!PyArg_ParseTuple(args, "iw*nny*y*y*y*y*nnn", &L, b, &job.table_width, &job.offset, b + 1,
                          b + 2, b + 3, b + 4, b + 5, &job.width, &job.first, &job.last))
        return NULL;
    Py_ssize_t table = numbers(b, L), starts = items(b + 1, 1), entries = items(b + 2, 1);
    Py_ssize_t places = items(b + 3, 1), weights = numbers(b + 4, L), matrix = numbers(b + 5, L);
    if (table >= 0 && entries >= 0 && weights >= 0 && matrix >= 0 && job.width > 0
        && (!places || places == entries) && 0 <= job.offset && job.offset < job.table_width
        && 0 <= job.first && job.last < starts && job.last <= table / job.table_width) {
        job.table = b[0].buf, job.starts = b[1].buf, job.columns = b[2].buf;
        job.places = places ? b[3].buf : NULL, job.weights = b[4].buf, job.matrix = b[5].buf;
        job.entries = entries, job.weight_count = weights, job.height = matrix / job.width;
        job.used = Py_MIN(job.width, job.table_width - job.offset);
        Py_BEGIN_ALLOW_THREADS
        status = BY_LIMBS(multiply_rows, L, &job);
        Py_END_ALLOW_THREADS
    }
    return finish(status, b, 6);
}

INLINE int gather(int L, word *out, const word *from, size_t size, const int64_t *positions,
                  Py_ssize_t count)
{
    for (Py_ssize_t k = 0; k < count; k++) {
        if ((size_t)positions[k] >= size)
            return BAD_SHAPE;
        memcpy(out + k * (L + 1), from + positions[k] * (L + 1), (L + 1) * sizeof(word));
    }
    return FINE;
}

static PyObject *take(PyObject *self, PyObject *args)
{
    int L, status = BAD_SHAPE;
    Py_buffer b[3];
    if (!PyArg_ParseTuple(args, "iw*y*y*", &L, b, b + 1, b + 2))
        return NULL;
    Py_ssize_t count = numbers(b, L), size = numbers(b + 1, L);
    if (count >= 0 && size >= 0 && items(b + 2, 1) == count)
        status = BY_LIMBS(gather, L, b[0].buf, b[1].buf, size, b[2].buf, count);
    return finish(status, b, 3);
}

static PyObject *paste(PyObject *self, PyObject *args)
{
    int status = BAD_SHAPE;
    Py_ssize_t rows, offset;
    Py_buffer b[2];
    if (!PyArg_ParseTuple(args, "nw*ny*", &rows, b, &offset, b + 1))
        return NULL;
    if (rows > 0 && 0 <= offset && offset <= b[0].len / rows) {
        Py_ssize_t to = b[0].len / rows, from = b[1].len / rows, size = Py_MIN(from, to - offset);
        for (Py_ssize_t row = 0; row < rows; row++)
            memcpy((char *)b[0].buf + row * to + offset, (char *)b[1].buf + row * from, size);
        status = FINE;
    }
    return finish(rows ? status : FINE, b, 2);
}

static PyMethodDef methods[] = {
    {"entrywise", entrywise, METH_VARARGS, NULL},
    {"accumulate", accumulate, METH_VARARGS, NULL},
    {"take", take, METH_VARARGS, NULL},
    {"paste", paste, METH_VARARGS, NULL},
    {NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_limbs", NULL, 0, methods};

PyMODINIT_FUNC PyInit__limbs(void)
{
    return PyModuleDef_Init(&module);
}
