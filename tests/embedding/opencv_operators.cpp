// Calls operators on cv::Mat of every depth, and checks them against OpenCV.
#include "sylvite/opencv.hpp"
#include "sylvite/sylvite.hpp"

#include "check.h"

#include <cstring>

namespace {

using sylvite::view;

bool is_same(const cv::Mat &a, const cv::Mat &b) {
    return a.type() == b.type() && a.size == b.size &&
           std::memcmp(a.clone().data, b.clone().data, a.total() * a.elemSize()) == 0;
}

cv::Mat noise(int rows, int columns, int type) {
    cv::Mat made(rows, columns * CV_MAT_CN(type), CV_32F);
    cv::randu(made, -100, 250);
    made.convertTo(made, CV_MAT_DEPTH(type));
    return made.reshape(CV_MAT_CN(type));
}

void crops_between_regions(int type) {
    const cv::Mat frame = noise(30, 50, type);
    cv::Mat canvas = noise(25, 45, type);
    cv::Mat wanted = canvas.clone();
    const cv::Rect place(2, 3, 36, 19);
    frame(cv::Rect(5, 7, 36, 19)).copyTo(wanted(place));

    sylvite::CropArgs args;
    args.top = 1;
    args.left = 2;
    const cv::Mat region = frame(cv::Rect(3, 6, 38, 20));
    sylvite::crop_into(view(region), args, view(canvas(place)));
    CHECK(is_same(canvas, wanted));
    CHECK(is_same(sylvite::to_mat(sylvite::crop(view(region), args)), wanted(place)));
}

// Copies cannot tell a signed type from an unsigned one, but a conversion can.
void reads_the_values(int depth) {
    const cv::Mat frame = noise(4, 9, CV_MAKETYPE(depth, 2));
    cv::Mat wanted;
    frame.convertTo(wanted, CV_32F);
    const sylvite::Strided seen = view(frame);
    const DLTensor &tensor = seen;
    double lowest = 0;
    cv::minMaxLoc(wanted.reshape(1), &lowest);
    cv::Mat whole;
    wanted.convertTo(whole, CV_32S);
    whole.convertTo(whole, CV_32F);
    CHECK(tensor.dtype.code == (!is_same(whole, wanted) ? kDLFloat
                                : lowest < 0            ? kDLInt
                                                        : kDLUInt));
}

void takes_blue_first(int type) {
    const cv::Mat frame = noise(20, 70, type)(cv::Rect(1, 1, 67, 18));
    cv::Mat grey(frame.size(), CV_8UC1);
    sylvite::gray_into(view(frame).bgr_as_rgb(), {}, view(grey));
    cv::Mat weights = cv::Mat::zeros(1, frame.channels(), CV_32F);
    cv::Mat(cv::Matx13f(0.114F, 0.587F, 0.299F)).copyTo(weights.colRange(0, 3));
    cv::Mat wanted;
    cv::transform(frame, wanted, weights);
    CHECK(cv::norm(grey, wanted, cv::NORM_INF) <= 1);
}

void has_other_ranks() {
    const cv::Mat grey = noise(6, 8, CV_8UC1)(cv::Rect(1, 1, 5, 4));
    const sylvite::Tensor plane = sylvite::crop(view(grey).plane());
    CHECK(plane.shape() == std::vector<int64_t>({4, 5}));
    CHECK(is_same(sylvite::to_mat(plane), grey));
    const sylvite::Tensor batch = sylvite::crop(view(grey).batch());
    CHECK(batch.shape() == std::vector<int64_t>({1, 4, 5, 1}));
    CHECK(is_same(sylvite::to_mat(batch).reshape(1, {4, 5}), grey));

    const cv::Mat blob = noise(6, 35, CV_32F).reshape(1, {2, 3, 5, 7});
    const cv::Range all = cv::Range::all();
    sylvite::CropArgs args;
    args.layout = SYLVITE_LAYOUT_NCHW;
    args.top = 2;
    CHECK(is_same(sylvite::to_mat(sylvite::crop(view(blob({all, {1, 3}, all, {2, 6}})), args)),
                  blob({all, {1, 3}, {2, 5}, {2, 6}})));
}

bool refuses_an_empty_matrix() {
    try {
        view(cv::Mat());
    } catch (const sylvite::Error &error) {
        return std::strstr(error.what(), "is empty") != nullptr;
    }
    return false;
}

} // namespace

int main() {
    for (const int depth : {CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_16F, CV_32F, CV_64F}) {
        reads_the_values(depth);
        for (const int channels : {1, 2, 3, 4, 7}) {
            crops_between_regions(CV_MAKETYPE(depth, channels));
        }
    }
    takes_blue_first(CV_8UC3);
    takes_blue_first(CV_8UC4);
    has_other_ranks();
    CHECK(refuses_an_empty_matrix());
}
