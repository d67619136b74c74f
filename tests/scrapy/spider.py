"""The least that Scrapy can do to crawl a site: it follows every link, and stores nothing."""

import scrapy


class Site(scrapy.Spider):
    name = "site"
    custom_settings = {
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "COOKIES_ENABLED": False,
        "DOWNLOAD_DELAY": 0,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }

    async def start(self):
        yield scrapy.Request(self.seed)

    def parse(self, response):
        yield from response.follow_all(response.xpath("//a/@href").getall())
