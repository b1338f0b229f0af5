#include "apps/imageio/profiles.h"

#include <lcms2.h>

#include <algorithm>
#include <cmath>

namespace sylvite::io {
namespace {

using Profile = std::unique_ptr<void, int (*)(cmsHPROFILE)>;
using Curve = std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve *)>;

constexpr Chromaticities kSrgb{0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};
constexpr Chromaticities kAdobeRgb{0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06};

Profile owned(cmsHPROFILE profile) {
    return {profile, cmsCloseProfile};
}

Profile opened(const std::string &bytes) {
    return owned(cmsOpenProfileFromMem(bytes.data(), bytes.size()));
}

// Null if a profile is damaged, or is not for these formats.
std::shared_ptr<void> transform_between(const Profile &from, uint32_t from_format,
                                        const Profile &to, uint32_t to_format, uint32_t intent,
                                        uint32_t flags) {
    cmsHTRANSFORM transform =
        from != nullptr && to != nullptr
            ? cmsCreateTransform(from.get(), from_format, to.get(), to_format, intent, flags)
            : nullptr;
    return transform != nullptr ? std::shared_ptr<void>(transform, cmsDeleteTransform) : nullptr;
}

Curve srgb_curve() {
    constexpr std::array kParameters{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return {cmsBuildParametricToneCurve(nullptr, 4, kParameters.data()), cmsFreeToneCurve};
}

// Empty where the figures describe no colour space.
std::string profile_of(int64_t colours, const Curve &curve, const Chromaticities &xy,
                       const char *name) {
    if (curve == nullptr) {
        return "";
    }
    const cmsCIExyY white{xy[0], xy[1], 1};
    const cmsCIExyYTRIPLE primaries{{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
    const std::array curves{curve.get(), curve.get(), curve.get()};
    const Profile profile =
        owned(colours == 1 ? cmsCreateGrayProfile(cmsD50_xyY(), curve.get())
                           : cmsCreateRGBProfile(&white, &primaries, curves.data()));
    const std::unique_ptr<cmsMLU, void (*)(cmsMLU *)> description(cmsMLUalloc(nullptr, 1),
                                                                  cmsMLUfree);
    uint32_t size = 0;
    if (profile == nullptr || cmsMLUsetASCII(description.get(), "en", "US", name) == 0 ||
        cmsWriteTag(profile.get(), cmsSigProfileDescriptionTag, description.get()) == 0 ||
        cmsSaveProfileToMem(profile.get(), nullptr, &size) == 0) {
        return "";
    }
    std::string bytes(size, '\0');
    cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
    // The header's date is set to 1 January 2000, so that one input always gives the same file.
    return bytes.replace(24, 12, std::string("\x07\xD0\0\1\0\1\0\0\0\0\0\0", 12));
}

Curve power_curve(double exponent) {
    return {cmsBuildGamma(nullptr, exponent), cmsFreeToneCurve};
}

// The light of each level of grey, or null where that is within two levels of sRGB's.
Curve grey_curve_of(const Profile &profile, int64_t colours) {
    constexpr int kLevels = 256;
    const std::shared_ptr<void> transform = transform_between(
        profile, colours == 1 ? TYPE_GRAY_8 : TYPE_RGB_8, owned(cmsCreateXYZProfile()),
        TYPE_XYZ_DBL, INTENT_RELATIVE_COLORIMETRIC, 0);
    const Curve srgb = srgb_curve();
    const auto srgb_light = [&](int level) {
        return cmsEvalToneCurveFloat(srgb.get(), static_cast<float>(level) / (kLevels - 1));
    };
    std::array<uint16_t, kLevels> lights{};
    bool differs = false;
    for (int level = 0; transform != nullptr && level < kLevels; ++level) {
        std::array<uint8_t, 3> grey{};
        grey.fill(level);
        cmsCIEXYZ light{};
        cmsDoTransform(transform.get(), grey.data(), &light, 1);
        lights.at(level) = std::lround(65535 * std::clamp(light.Y, 0.0, 1.0));
        differs |= light.Y < srgb_light(level - 2) || light.Y > srgb_light(level + 2);
    }
    return {differs ? cmsBuildTabulatedToneCurve16(nullptr, kLevels, lights.data()) : nullptr,
            cmsFreeToneCurve};
}

} // namespace

std::string profile_for(int64_t colours, std::optional<double> gamma,
                        const std::optional<Chromaticities> &chromaticities) {
    // By PNG's own advice, an sRGB picture states a gamma of 1 / 2.2.
    const bool has_curve = gamma && *gamma > 0 && std::abs(*gamma * 2.2 - 1) > 0.02;
    const Chromaticities &xy = chromaticities ? *chromaticities : kSrgb;
    const bool has_gamut = colours == 3 && !std::ranges::equal(xy, kSrgb, [](double a, double b) {
                               return std::abs(a - b) < 0.002;
                           });
    if (!has_curve && !has_gamut) {
        return "";
    }
    return profile_of(colours, has_curve ? power_curve(1 / gamma.value_or(1)) : srgb_curve(), xy,
                      "From PNG's gamma and chromaticities");
}

std::string adobe_rgb_profile() {
    return profile_of(3, power_curve(563.0 / 256), kAdobeRgb, "Compatible with Adobe RGB (1998)");
}

std::string profile_with_colours(const std::string &profile, int64_t colours) {
    // A profile's header names the colour space that it describes.
    const std::string space = profile.size() >= 128 ? profile.substr(16, 4) : "";
    const int64_t described = space == "GRAY" ? 1 : space == "RGB " ? 3 : 0;
    if (described == colours || described == 0) {
        return described == 0 ? "" : profile;
    }
    return profile_of(colours, grey_curve_of(opened(profile), described), kSrgb,
                      "The tone curve of the original");
}

ToSrgb ToSrgb::from_lab() {
    // A table of Lab would be several levels out near the edge of the gamut.
    std::shared_ptr<void> transform = transform_between(
        owned(cmsCreateLab4Profile(nullptr)), TYPE_Lab_16, owned(cmsCreate_sRGBProfile()),
        TYPE_RGB_16, INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    if (transform == nullptr) {
        throw std::bad_alloc();
    }
    return ToSrgb(std::move(transform));
}

ToSrgb ToSrgb::from_cmyk(const std::string &profile) {
    return ToSrgb(transform_between(opened(profile), TYPE_CMYK_16, owned(cmsCreate_sRGBProfile()),
                                    TYPE_RGB_16, INTENT_PERCEPTUAL, 0));
}

void ToSrgb::convert(std::span<const uint16_t> from, std::span<uint16_t> to) const {
    if (transform_ != nullptr) {
        cmsDoTransform(transform_.get(), from.data(), to.data(), to.size() / 3);
        return;
    }
    for (size_t x = 0; x < to.size() / 3; ++x) {
        for (size_t c = 0; c < 3; ++c) {
            to[3 * x + c] =
                ((65535U - from[4 * x + c]) * (65535U - from[4 * x + 3]) + 32767) / 65535;
        }
    }
}

} // namespace sylvite::io
