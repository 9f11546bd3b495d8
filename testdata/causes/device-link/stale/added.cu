__global__ void added() {}
