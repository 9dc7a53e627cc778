"""Arrow's newer layouts, such as the string views that Polars writes, as those that Arrow can
filter and our kernels can read."""

import pyarrow as pa

_LISTS = (pa.ListType, pa.LargeListType, pa.ListViewType, pa.LargeListViewType)


def plain_type(kind: pa.DataType) -> pa.DataType:
    if not any(map(_is_newer, _types_within(kind))):
        return kind
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if isinstance(kind, pa.BaseExtensionType):
        return plain_type(kind.storage_type)
    if pa.types.is_map(kind):
        return pa.map_(plain_type(kind.key_type), plain_type(kind.item_type))
    if pa.types.is_struct(kind):
        return pa.struct([member.with_type(plain_type(member.type)) for member in kind])
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(plain_type(kind.value_type), kind.list_size)
    if isinstance(kind, _LISTS):
        return pa.large_list(plain_type(kind.value_type))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, plain_type(kind.value_type), kind.ordered)
    return plain_type(kind.value_type) if pa.types.is_run_end_encoded(kind) else kind


def converted(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """From a type to its plain one, or back."""
    if array.type == kind:
        return array
    if any(map(_cannot_be_cast, (*_types_within(array.type), *_types_within(kind)))):
        return pa.array(array.to_pylist(), kind)
    return array.cast(kind)


def plain(array: pa.Array) -> pa.Array:
    return converted(array, plain_type(array.type))


def _types_within(kind: pa.DataType) -> list[pa.DataType]:
    if isinstance(kind, pa.BaseExtensionType):
        inner = [kind.storage_type]
    elif pa.types.is_dictionary(kind):
        inner = [kind.value_type]
    else:
        inner = [kind.field(index).type for index in range(kind.num_fields)]
    return [kind, *(each for member in inner for each in _types_within(member))]


def _cannot_be_cast(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListViewType | pa.LargeListViewType | pa.RunEndEncodedType)


def _is_newer(kind: pa.DataType) -> bool:
    return kind in (pa.string_view(), pa.binary_view()) or _cannot_be_cast(kind)
