#include "apps/imageio/xmp.h"

#include <pugixml.hpp>

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>
#include <vector>

namespace sylvite::io {
namespace {

// Many writers end a packet with a zero byte.
bool parse(const std::string &packet, pugi::xml_document &document) {
    return document.load_string(packet.c_str(), pugi::parse_full | pugi::parse_ws_pcdata);
}

bool is_stale(std::string_view name) {
    constexpr auto kStarts = std::to_array<std::string_view>(
        {"tiff:Orientation", "tiff:ImageWidth", "tiff:ImageLength", "tiff:XResolution",
         "tiff:YResolution", "tiff:ResolutionUnit", "exif:PixelXDimension", "exif:PixelYDimension",
         "xmpNote:HasExtendedXMP", "GImage:", "GDepth:", "hdrgm:", "Container:", "GContainer:",
         "GCamera:MotionPhoto", "GCamera:MicroVideo", "Camera:MotionPhoto"});
    // A preview is known by its last part, since its prefix has changed over the years.
    return name.ends_with(":Thumbnails") || name.ends_with("GImg:image") ||
           std::ranges::any_of(kStarts,
                               [&](std::string_view start) { return name.starts_with(start); });
}

} // namespace

std::string xmp_property(const std::string &packet, const char *name) {
    pugi::xml_document document;
    if (packet.empty() || !parse(packet, document)) {
        return "";
    }
    const pugi::xml_node holder = document.find_node([&](pugi::xml_node node) {
        return !node.child(name).empty() || !node.attribute(name).empty();
    });
    std::string text = holder.attribute(name).value();
    const pugi::xml_node property = holder.child(name);
    const pugi::xml_node list =
        property.find_child([](pugi::xml_node node) { return node.type() == pugi::node_element; });
    for (const pugi::xml_node entry : list.children("rdf:li")) {
        text.append(text.empty() ? "" : "; ").append(entry.child_value());
    }
    return list.empty() ? text + property.child_value() : text;
}

std::string_view content_announced_by(const std::string &packet) {
    for (const char *name : {"GCamera:MotionPhoto", "GCamera:MicroVideo", "Camera:MotionPhoto"}) {
        if (xmp_property(packet, name) == "1") {
            return "a video";
        }
    }
    return xmp_property(packet, "xmpNote:HasExtendedXMP").empty()
               ? ""
               : "extended XMP, such as a depth map";
}

std::string xmp_without_stale_properties(const std::string &packet) {
    pugi::xml_document document;
    if (packet.empty() || !parse(packet, document)) {
        return "";
    }
    bool has_changed = false;
    for (std::vector<pugi::xml_node> open{document.root()}; !open.empty();) {
        pugi::xml_node node = open.back();
        open.pop_back();
        for (pugi::xml_attribute next = node.first_attribute(); !next.empty();) {
            const pugi::xml_attribute attribute = std::exchange(next, next.next_attribute());
            has_changed |= is_stale(attribute.name()) && node.remove_attribute(attribute);
        }
        for (pugi::xml_node next = node.first_child(); !next.empty();) {
            const pugi::xml_node child = std::exchange(next, next.next_sibling());
            if (is_stale(child.name())) {
                has_changed |= node.remove_child(child);
            } else {
                open.push_back(child);
            }
        }
    }
    std::ostringstream text;
    document.save(text, "", pugi::format_raw | pugi::format_no_declaration);
    return has_changed ? text.str() : packet;
}

} // namespace sylvite::io
