"""Keeps many of Debian's libraries busy for a fifth of a second each, for perf to record.

The one argument is the folder into which libraries-inputs.js unpacked their packages.
"""
import asyncio
import audioop
import decimal
import glob
import json
import random
import sys
import time
from ctypes import CDLL, byref, c_char_p, c_double, c_int, c_size_t, c_void_p

random.seed(1)
noise = random.randbytes(1 << 16)
words = ["".join(random.choices("abcdefgh", k=8)) for _ in range(4000)]
text = " ".join(words).encode()


def repeat(work):
    end = time.process_time() + 0.2
    while time.process_time() < end:
        work()


def returning(kind, function):
    function.restype = kind
    return function


def lua(version):
    library = CDLL(f"liblua{version}.so.0")
    state = c_void_p(returning(c_void_p, library.luaL_newstate)())
    library.luaL_openlibs(state)
    script = b"local t = {} for i = 1, 5000 do t[i] = ('%f'):format(math.sin(i)):gsub('1', 'x') end table.sort(t)"
    call = library.lua_pcall if version == "5.1" else library.lua_pcallk
    repeat(lambda: (library.luaL_loadstring(state, script), call(state, 0, 0, 0, None, None)))


def gsl():
    library, side = CDLL("libgsl.so.27"), 100
    numbers = (c_double * side**2)(*(random.random() for _ in range(side**2)))
    product = (c_double * side**2)()
    bessel = library.gsl_sf_bessel_Jn_array
    repeat(lambda: (bessel(0, 100, c_double(50 * random.random() + 1), product), library.gsl_sort(product, c_size_t(1), c_size_t(100))))
    row_major, as_it_is = 101, 111
    shape = (row_major, as_it_is, as_it_is, side, side, side)
    multiply = CDLL("libgslcblas.so.0").cblas_dgemm
    repeat(lambda: multiply(*shape, c_double(1), numbers, side, numbers, side, c_double(0), product, side))


def pcre():
    library, problem, place = CDLL("libpcre.so.3"), c_char_p(), c_int()
    pattern = returning(c_void_p, library.pcre_compile)(rb"(\w+)a (\w+)h \1z", 0, byref(problem), byref(place), None)
    repeat(lambda: library.pcre_exec(c_void_p(pattern), None, text, len(text), 0, 0, (c_int * 30)(), 30))


def berkeley_db():
    import _dbm

    with _dbm.open(f"{sys.argv[1]}/words", "n") as table:
        repeat(lambda: [table.__setitem__(word, word * 9) for word in words])


def kerberos():
    library, context, name = CDLL("libkrb5.so.3"), c_void_p(), c_void_p()
    library.krb5_init_context(byref(context))
    principal = "/".join(words[:200]).encode() + b"@EXAMPLE.ORG"
    repeat(lambda: (library.krb5_parse_name(context, principal, byref(name)), library.krb5_free_principal(context, name)))


def demangler():
    library = CDLL(glob.glob(f"{sys.argv[1]}/usr/lib/*/debug/libstdc++.so.6")[0])
    name = b"_ZNSt6vectorISt4pairIiSsESaIS1_EE13_M_insert_auxEN9__gnu_cxx17__normal_iteratorIPS1_S3_EERKS1_"
    demangle, free = returning(c_void_p, library["__cxa_demangle"]), CDLL("libc.so.6").free
    repeat(lambda: free(c_void_p(demangle(name, None, None, None))))


async def tasks():
    await asyncio.gather(*(asyncio.sleep(0) for _ in range(1000)))


for version in "5.1", "5.3", "5.4":
    lua(version)
for work in gsl, pcre, berkeley_db, kerberos, demangler:
    work()
ideographs = "".join(map(chr, range(0x4E00, 0x9000)))
for codec in "shift_jis", "gbk", "euc_kr", "big5", "big5hkscs", "iso2022_jp":
    repeat(lambda: ideographs.encode(codec, "ignore").decode(codec))
decimal.getcontext().prec = 300
repeat(lambda: decimal.Decimal(2).ln().exp())
repeat(lambda: json.loads(json.dumps({word: [1.5, word] for word in words})))
repeat(lambda: audioop.lin2adpcm(audioop.ratecv(noise, 2, 1, 8000, 44100, None)[0], 2, None))
repeat(lambda: asyncio.run(tasks()))
