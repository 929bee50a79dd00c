# Prints as JSON what gdb knows of the variables in each frame of the crashed thread.
import json

import gdb

gdb.execute("set print static-members off")
gdb.execute("set print max-depth 5")
COMPOSITES = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION, gdb.TYPE_CODE_ARRAY)


def describe(symbol, frame):
    kind = symbol.type
    try:
        value = symbol.value(frame)
        kind, text = value.type, value.format_string(deref_refs=True)
    except gdb.error as error:
        text = f"<error: {error}>"
    return {"name": symbol.name, "type": str(kind), "value": text, "scalar": kind.strip_typedefs().code not in COMPOSITES}


def variables(frame):
    block = frame.block()
    while True:
        yield from (describe(symbol, frame) for symbol in block if symbol.is_argument or symbol.is_variable
                    or symbol.addr_class in (gdb.SYMBOL_LOC_CONST, gdb.SYMBOL_LOC_CONST_BYTES) and not is_enumerator(symbol))
        if block.function:
            return
        block = block.superblock


def is_enumerator(symbol):
    kind = symbol.type
    return kind.code == gdb.TYPE_CODE_ENUM and any(field.name == symbol.name for field in kind.fields())


frames = []
frame = gdb.newest_frame()
while frame:
    if frame.type() != gdb.TAILCALL_FRAME and frame.function():
        frames.append({"address": hex(frame.pc()), "function": frame.name(), "variables": list(variables(frame))})
    frame = frame.older()
print("FRAMES", json.dumps(frames))
