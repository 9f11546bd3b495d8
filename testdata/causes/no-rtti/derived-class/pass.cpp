#include "pass.h"
ir::Pass::~Pass() {}
