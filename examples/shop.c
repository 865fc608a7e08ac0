/* A tiny shop with a performance bug, for docs/tutorial.md.
 *
 * The client thread asks the server thread for prices, and prints when each request began and ended. Meanwhile the
 * loader thread reloads the price table from time to time. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef BUCKETS
#define BUCKETS 16
#endif

enum { ITEMS = 20000, REQUESTS = 200, RELOADS = 5 };

typedef struct Item {
  int id, price;
  struct Item *next;
} Item;

static Item items[ITEMS], *buckets[BUCKETS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static int questions[2], answers[2];

static void send_number(const int *channel, int number) {
  if (write(channel[1], &number, sizeof number) != sizeof number) abort();
}

static int receive_number(const int *channel) {
  int number;
  if (read(channel[0], &number, sizeof number) != sizeof number) abort();
  return number;
}

static Item *find_item(int id) {
  Item *item = buckets[id % BUCKETS];
  while (item && item->id != id) item = item->next;
  return item;
}

static void reload_prices(void) {
  pthread_mutex_lock(&table_lock);
  memset((void *)buckets, 0, sizeof buckets);
  for (int id = 0; id < ITEMS; id++) {
    if (find_item(id)) continue;
    items[id] = (Item){id, 100 + id % 900, buckets[id % BUCKETS]};
    buckets[id % BUCKETS] = &items[id];
  }
  pthread_mutex_unlock(&table_lock);
}

static int look_up_price(int id) {
  pthread_mutex_lock(&table_lock);
  const Item *item = find_item(id);
  int price = item ? item->price : 0;
  pthread_mutex_unlock(&table_lock);
  return price;
}

/* Stands for the useful work of a request. */
static int render_page(int price) {
  unsigned checksum = (unsigned)price;
  for (unsigned i = 0; i < 200000; i++) checksum = checksum * 31 + i;
  return (int)(checksum >> 1);
}

static void *run_loader(void *unused) {
  prctl(PR_SET_NAME, "loader");
  for (int i = 0; i < RELOADS; i++) {
    usleep(50000);
    reload_prices();
  }
  return unused;
}

static void *run_server(void *unused) {
  prctl(PR_SET_NAME, "server");
  for (int i = 0; i < REQUESTS; i++) send_number(answers, render_page(look_up_price(receive_number(questions))));
  return unused;
}

static long long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *run_client(void *unused) {
  prctl(PR_SET_NAME, "client");
  puts("id,tid,start_ns,dur_ns");
  for (int id = 1; id <= REQUESTS; id++) {
    usleep(1000);
    long long start = now_ns();
    send_number(questions, id);
    receive_number(answers);
    long long dur = now_ns() - start;
    printf("%d,%ld,%lld,%lld\n", id, syscall(SYS_gettid), start, dur);
  }
  return unused;
}

int main(void) {
  void *(*const jobs[])(void *) = {run_loader, run_server, run_client};
  pthread_t threads[3];
  if (pipe(questions) || pipe(answers)) abort();
  for (int i = 0; i < 3; i++)
    if (pthread_create(&threads[i], NULL, jobs[i], NULL)) abort();
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  return 0;
}
