"""apps/python/xla_abi.h agrees with the header of the jaxlib that is installed."""

import subprocess
from pathlib import Path

import jax
from programs import ROOT

# Our structs, with XLA's name for each, and pairs of our field and XLA's.
STRUCTS = {
    "Version": ("Api_Version", "major:major_version minor:minor_version"),
    "Metadata": ("Metadata", "version:api_version traits:traits"),
    "MetadataExtension": (
        "Metadata_Extension",
        "extension.type:extension_base.type metadata:metadata",
    ),
    "Buffer": ("Buffer", "type:dtype data:data rank:rank extents:dims"),
    "Text": ("ByteSpan", "data:ptr length:len"),
    "Scalar": ("Scalar", "type:dtype data:value"),
    "Array": ("Array", "type:dtype length:size data:data"),
    "Attributes": ("Attrs", "count:size kinds:types names:names values:attrs"),
    "CreateFailure": ("Error_Create_Args", "message:message code:errc"),
    "DescribeFailure": ("Error_GetMessage_Args", "failure:error message:message"),
    "DestroyFailure": ("Error_Destroy_Args", "failure:error"),
    "GetStream": ("Stream_Get_Args", "execution:ctx stream:stream"),
    "GetDevice": ("DeviceOrdinal_Get_Args", "execution:ctx index:device_ordinal"),
    "Allocate": (
        "DeviceMemory_Allocate_Args",
        "execution:ctx bytes:size alignment:alignment data:data",
    ),
    "Free": ("DeviceMemory_Free_Args", "execution:ctx bytes:size data:data"),
    "Api": (
        "Api",
        "header.size:struct_size create_failure:XLA_FFI_Error_Create "
        "describe_failure:XLA_FFI_Error_GetMessage destroy_failure:XLA_FFI_Error_Destroy "
        "get_stream:XLA_FFI_Stream_Get allocate:XLA_FFI_DeviceMemory_Allocate "
        "free:XLA_FFI_DeviceMemory_Free get_device:XLA_FFI_DeviceOrdinal_Get",
    ),
    "Frame": (
        "CallFrame",
        "header.extension:extension_start api:api execution:ctx operands.count:args.size "
        "operands.buffers:args.args results.count:rets.size results.buffers:rets.rets "
        "attributes:attrs",
    ),
}
# XLA refuses a request that is shorter than it expects.
REQUESTS = [ours for ours, (theirs, _) in STRUCTS.items() if theirs.endswith("_Args")]
TYPES = ["pred", "f16", "bf16", "f32", "f64", "c64"]
TYPES += [f"{sign}{bits}" for sign in "su" for bits in (8, 16, 32, 64)]
CONSTANTS = {
    "kMajorVersion": "API_MAJOR",
    "kMetadataExtension": "Extension_Metadata",
    "kInvalidArgument": "Error_Code_INVALID_ARGUMENT",
    "kResourceExhausted": "Error_Code_RESOURCE_EXHAUSTED",
    "kUnimplemented": "Error_Code_UNIMPLEMENTED",
    "kInternal": "Error_Code_INTERNAL",
    "kArrayAttribute": "AttrType_ARRAY",
    "kScalarAttribute": "AttrType_SCALAR",
    "kStringAttribute": "AttrType_STRING",
} | {f"Type::{name}": f"DataType_{name.upper()}" for name in TYPES}


def claims():
    for ours, (name, fields) in STRUCTS.items():
        theirs = f"XLA_FFI_{name}"
        for mine, other in (pair.split(":") for pair in fields.split()):
            yield f"offsetof({ours}, {mine}) == offsetof({theirs}, {other})"
            yield f"sizeof((({ours} *)0)->{mine}) == sizeof((({theirs} *)0)->{other})"
        if ours in REQUESTS:
            yield f"sizeof({ours}) >= {theirs}_STRUCT_SIZE"
    for ours, theirs in CONSTANTS.items():
        yield f"int({ours}) == int(XLA_FFI_{theirs})"


def test_our_declarations_have_the_layout_of_xla_s():
    header = Path(jax.ffi.include_dir()) / "xla/ffi/api/c_api.h"
    text = "".join(f"static_assert({claim});\n" for claim in claims())
    if "Error_GetDetails" in header.read_text():  # Version 0.4 renamed it.
        text = text.replace("Error_GetMessage", "Error_GetDetails")
    Path("claims.cpp").write_text("using namespace sylvite::xla;\n" + text)
    headers = ["-include", header, "-include", ROOT / "apps/python/xla_abi.h"]
    command = ["c++", "-std=c++20", "-fpermissive", "-fsyntax-only", *headers, "claims.cpp"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
