// Runs a generated pipeline on a region of a cv::Mat, with only the pipeline's folder and OpenCV.
#include "doubled.h"
#include "sylvite/opencv.hpp"

#include "check.h"

int main() {
    cv::Mat frame(40, 60, CV_16UC3);
    cv::randu(frame, 0, 65536);
    const cv::Mat region = frame(cv::Rect(3, 5, 41, 20));

    sylvite_shape shape;
    sylvite::check(doubled_shape(sylvite::view(region), &shape));
    cv::Mat result = sylvite::make_mat(shape);
    sylvite::check(doubled(nullptr, sylvite::view(region), sylvite::view(result)));

    cv::Mat wanted;
    region.convertTo(wanted, CV_32F, 2);
    CHECK(cv::norm(result, wanted, cv::NORM_INF) == 0);
    CHECK(cv::norm(sylvite::to_mat(sylvite::view(region)), region, cv::NORM_INF) == 0);
}
